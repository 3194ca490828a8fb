# Names that Python, pydantic or krender have a use for.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: odd-names
  labels: {team: platform}
  annotations: {owner: "Zoë – ops", argocd.argoproj.io/sync-wave: "-3"}
spec:
  schema:
    apiVersion: v1beta1
    group: example.com
    kind: Model
    metadata:
      labels: {tier: gold}
    additionalPrinterColumns:
      - {name: Class, type: string, jsonPath: .spec.class, description: "It's \"odd\"", priority: 1}
    types:
      Port:
        name: string | required=true
        number: integer | default=80 minimum=1 maximum=65535
      Short: string | maxLength=8 pattern="^[a-z]+\\d*$"
    spec:
      class: string | default="a\\\"b"
      from: string | required=true immutable=true
      in: integer | default=1 required=true
      str: string | default=text
      list: '[]Short | default=["a"] uniqueItems=true'
      json: boolean | default=true
      model_config: string | default=x
      snake_case: string | default=s
      snakeCase: string | default=c
      with-dash: string | default=d
      URLs: map[string]string | default={"home":"https://example.com"}
      _hidden: float | default=0.5
      l: integer | default=3 validation="self != 7" validation="self != 9"
      mode: string | default=read-write-many enum="read-only,read-write-once,read-write-many,read-write-once-pod"
      ports: '[]Port | listType=map listMapKey=name default=[{"name":"http"}]'
      field:
        any: string | default=a
        literal: {}
      notes: string | description="A long description that goes on and on, well beyond what fits on one line of Python, and has {braces} in it."
    status:
      class: ${lambda.metadata.name}
      k8s:
        None: ${k8s.data.class}
  resources:
    - id: lambda
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.spec.from}", creationTimestamp: null}
        data:
          class: ${schema.spec.class}
          in: ${string(schema.spec.__in__ + schema.spec.l)}
          cases: ${schema.spec.snake_case}/${schema.spec.snakeCase}/${schema.spec.with__dash__dash}
          more: ${schema.spec.str}{${schema.spec.model_config}}"${schema.spec.URLs["home"]}"
          hidden: ${string(schema.spec._hidden)}
          script: |
            #!/bin/sh
            echo "${"${HOME}"}" 'is not ${schema.spec.field.any}' \
              "and this line is long enough to be split into several, since it does not fit on one line"
            printf '%s\t{}\n' $USER
    - id: k8s
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${lambda.metadata.name}-k8s"}
        data:
          class: ${lambda.data.class}
          list: ${schema.spec.list.join(",")}
          mode: '${schema.spec.json && schema.spec.mode != "read-only" ? "rw" : "ro"}'
    - id: len
      template:
        apiVersion: v1
        kind: Service
        metadata: {name: "${k8s.metadata.name}", annotations: null}
        spec:
          ports: '${schema.spec.ports.map(p, {"name": p.name, "port": p.number})}'
    - id: meta
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.metadata.name}-meta"}
        data:
          ip: ${len.spec.clusterIP}
          count: ${string(size(schema.spec.ports))}
---
apiVersion: example.com/v1beta1
kind: Model
metadata: {name: one, namespace: apps, annotations: {note: "日本語"}}
spec:
  from: here
  with-dash: dashed
  ports: [{name: web, number: 8080}]
  field: {any: b}
