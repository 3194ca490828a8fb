# Values that are easy to spell wrongly in Python.
apiVersion: v1
kind: ConfigMap
metadata: {name: text, namespace: shop}
data:
  shell: "echo ${HOME} \\ 'single' \"double\" {braces}\n\ttabbed\r\n"
  unicode: "café – 日本語 привет \U0001F600 \u00a0 \0"
  empty: ""
  quotes: '"""'
  link: https://example.com/a/very/long/path/that/has/no/space/in/it/and/so/cannot/be/split/at/one/at/all/ever.html
  a-key-that-is-so-long-that-even-the-shortest-value-makes-its-line-longer-than-ruff-would-allow: "x"
---
apiVersion: example.com/v1
kind: Thing
metadata: {name: numbers, namespace: shop}
spec:
  values: {removed: null, list: [1, null, -2.5, 1.0e+30, 1.0e-9, true, [], {}]}
