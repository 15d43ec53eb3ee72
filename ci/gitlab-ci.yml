# Set the CI/CD variable DSH_CONFORM_SOURCE to the git URL of dsh-conform, and DSH_CONFORM_REVISION to pin a commit.
conform:
  image: node:26
  parallel:
    matrix:
      - DSH: [0.1.5rc1, 0.2.1rc2]
  variables:
    SUBJECT: . # The plugin's folder.
    # GitLab caches only what lies in the project folder. A folder called node_modules is never packed.
    DSH_CONFORM_CACHE: $CI_PROJECT_DIR/.cache/node_modules/dsh-conform
  cache:
    key: dsh-conform-$DSH
    paths: [.cache/node_modules/dsh-conform]
  before_script:
    # The image's own Python is too old for the gate.
    - apt-get update -qq && apt-get install -y -qq pipx
    - pipx run uv python install --no-bin 3.15
    - export PATH="$(dirname "$(pipx run uv python find --system --managed-python 3.15)"):$PATH"
  script:
    - npm install --global pnpm
    - |
      if [ -f pnpm-lock.yaml ] || [ -f pnpm-workspace.yaml ]; then
        manager=pnpm
        pnpm install
        pnpm --recursive --include-workspace-root run --if-present build
      else
        manager=npm
        npm install
        (cd "$SUBJECT" && npm run --if-present build)
      fi
    - gate=$(mktemp -d)
    - git clone -- "${DSH_CONFORM_SOURCE:?Set it to the git URL of dsh-conform}" "$gate/source"
    - git -C "$gate/source" checkout "${DSH_CONFORM_REVISION:-HEAD}"
    - python3 -m venv "$gate/venv"
    - export PATH="$gate/venv/bin:$PATH"
    - pip install --quiet --constraint "$gate/source/ci/constraints.txt" "$gate/source"
    - (cd "$SUBJECT" && $manager run --if-present prepublishOnly)
    # It uses dsh-conform.baseline.toml in the plugin's folder, if there is one.
    - dsh-conform check "$SUBJECT" --dsh "$DSH" --junit junit.xml --html report.html --json record.json
  artifacts:
    when: always
    paths: [report.html, record.json]
    reports:
      junit: junit.xml
