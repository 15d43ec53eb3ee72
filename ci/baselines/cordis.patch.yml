- insert:
    - id: baselines
      name: benchmark-baselines
