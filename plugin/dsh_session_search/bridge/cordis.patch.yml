# A relative name lets this file serve as the bundle's patch and as a one-off `dsh --patch`.
- insert:
    - id: session-search
      name: ./index.js
