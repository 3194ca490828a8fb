- id: krender
  name: krender check
  description: Check the compositions, Applications and RGDs that the changed files are a part of.
  entry: krender check-changed
  language: python
  require_serial: true # one run sees every file, so no folder is rendered twice
