# Set the CI/CD variable DSH_CONFORM_SOURCE to the git URL of dsh-conform, with @<commit> at its end to pin it.
conform:
  image: node:24-bookworm
  parallel:
    matrix:
      - DSH: [0.1.5rc1, 0.2.1rc2]
  variables:
    # GitLab caches only what lies in the project folder. npm never packs a folder called node_modules.
    DSH_CONFORM_CACHE: $CI_PROJECT_DIR/node_modules/.cache/dsh-conform
  cache:
    key: dsh-conform-$DSH
    paths: [node_modules/.cache/dsh-conform]
  script:
    - apt-get update -qq && apt-get install -y -qq python3-venv
    - python3 -m venv /opt/gate
    - /opt/gate/bin/pip install --quiet "git+$DSH_CONFORM_SOURCE"
    - /opt/gate/bin/dsh-conform check . --dsh "$DSH" --junit junit.xml --html report.html --json record.json
  artifacts:
    when: always
    paths: [report.html, record.json]
    reports:
      junit: junit.xml
