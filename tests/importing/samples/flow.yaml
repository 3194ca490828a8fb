# Conditions, loops, optional fields, externals and readiness.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: flow}
spec:
  schema:
    apiVersion: v1
    group: example.com
    kind: Flow
    spec:
      name: string
      host: string
      token: string
      note: string
      cache: boolean | default=false
      debug: boolean
      size: integer | default=2
      zones: '[]string | default=["a"]'
      tiers: '[]string | default=["web"]'
      labels: map[string]string | default={}
      values: object | default={}
      backup:
        schedule: string | required=true
        keep: integer
    status:
      state: ${app.metadata.name}
      ready: ${app.status.readyReplicas >= app.spec.replicas}
      cacheIP: ${cache.spec.clusterIP}
      port: ${cache.spec.ports[0].targetPort}
      endpoint: redis://${cache.spec.clusterIP}:6379
      maybe: ${app.?status.?observedGeneration}
      shards: ${shard.map(s, s.metadata.name)}
      peers: ${size(peers)}
      since: ${app.metadata.creationTimestamp}
      pair:
        - ${app.metadata.name}
        - ${base.metadata.name}
      conditions:
        - '${runtime.newCondition({type: "Ready", status: app.?status.?readyReplicas.orValue(0) > 0 ? "True" : "False"})}'
  resources:
    - id: reader
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.spec.name}-reader"}
        data: {cache: "${cache.spec.clusterIP}", name: "${cache.metadata.name}", token: "${schema.spec.token}"}
    - id: base
      externalRef:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: base, namespace: shared}
      readyWhen: ["${has(base.data)}"]
    - id: peers
      externalRef:
        apiVersion: v1
        kind: Service
        metadata: {selector: {matchLabels: {app: "${schema.spec.name}"}}}
    - id: app
      readyWhen:
        - ${app.status.availableReplicas > 0}
        - ${app.status.conditions.exists(c, c.type == "Available" && c.status == "True")}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${schema.spec.name}
          labels: ${schema.spec.labels}
        spec:
          replicas: ${schema.spec.size / 2}
          selector: {matchLabels: {app: "${schema.spec.name}"}}
          template:
            metadata: {labels: {app: "${schema.spec.name}"}}
            spec:
              serviceAccountName: ${schema.spec.?note}
              nodeSelector: null
              containers:
                - name: app
                  image: ${base.data.image}
                  args:
                    - ${schema.spec.?note.orValue("none")}
                    - '${has(schema.spec.host) ? "https://" + schema.spec.host : "local"}'
                    - '${"tier" in schema.spec.labels ? schema.spec.labels["tier"] : "none"}'
                    - ${schema.spec.values.?level.orValue("info")}
                    - ${string(schema.spec.cache)}
                    - ${schema.spec.name.upperAscii()}
    - id: cache
      includeWhen: ["${schema.spec.cache}"]
      template:
        apiVersion: v1
        kind: Service
        metadata: {name: "${schema.spec.name}-cache"}
        spec: {ports: [{port: 6379}]}
    - id: route
      includeWhen:
        - ${has(schema.spec.host)}
        - ${schema.spec.size > 1 || schema.spec.name.startsWith("a-rather-long-prefix-for-a-name")}
        - ${schema.spec.?debug}
      template:
        apiVersion: example.org/v1
        kind: Route
        metadata: {name: "${schema.spec.name}"}
        spec: {host: "${schema.spec.host}", values: "${schema.spec.values}"}
    - id: backup
      includeWhen: ["${has(schema.spec.backup)}"]
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.spec.name}-backup"}
        data: {schedule: "${schema.spec.backup.schedule}", keep: "${string(schema.spec.backup.keep)}"}
    - id: shard
      forEach: [{zone: "${schema.spec.zones}"}, {tier: "${schema.spec.tiers}"}]
      readyWhen: ['${each.data.zone != ""}']
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.spec.name}-${zone}-${tier}"}
        data: {zone: "${zone}", short: "${tier.substring(0, 1)}", image: "${base.data.image}"}
    - id: fixed
      includeWhen: ["${schema.spec.cache == false}"]
      forEach: [{colour: '${["red", "blue"]}'}]
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "fixed-${colour}"}
    - id: numbered
      forEach: [{index: "${lists.range(size(schema.spec.zones))}"}]
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "numbered-${string(index)}"}
        data: {zone: "${schema.spec.zones[index]}"}
    - id: job
      template:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: "${schema.spec.name}"}
        spec:
          template:
            spec:
              restartPolicy: Never
              containers: [{name: job, image: busybox, args: "${shard.map(s, s.metadata.name)}"}]
