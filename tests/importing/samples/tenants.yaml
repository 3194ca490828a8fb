# A cluster-scoped RGD that owns Namespaces, and uses the kind of another RGD.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: tenant}
spec:
  schema:
    apiVersion: v1
    group: example.com
    kind: Tenant
    scope: Cluster
    spec:
      team: string | required=true
      sandbox: boolean | default=false
      stages: "[]string | default=[]"
    status:
      quota: ${quota.status.name}
  resources:
    - id: home
      readyWhen: ['${home.status.phase == "Active"}']
      template:
        apiVersion: v1
        kind: Namespace
        metadata: {name: "team-${schema.spec.team}", labels: {team: "${schema.spec.team}"}}
    - id: sandbox
      includeWhen: ["${schema.spec.sandbox}"]
      template:
        apiVersion: v1
        kind: Namespace
        metadata: {name: "${home.metadata.name}-sandbox"}
    - id: stage
      forEach: [{name: "${schema.spec.stages}"}]
      template:
        apiVersion: v1
        kind: Namespace
        metadata: {name: "${schema.spec.team}-${name}"}
    - id: toys
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: toys, namespace: "${sandbox.metadata.name}"}
    - id: quota
      template:
        apiVersion: example.com/v1
        kind: Quota
        metadata: {name: quota, namespace: "${home.metadata.name}"}
        spec: {pods: 10}
---
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: quota}
spec:
  schema:
    apiVersion: v1
    group: example.com
    kind: Quota
    spec:
      pods: integer
    status:
      name: ${quota.metadata.name}
  resources:
    - id: quota
      template:
        apiVersion: v1
        kind: ResourceQuota
        metadata: {name: quota}
        spec: {hard: {pods: "${string(schema.spec.pods)}"}}
---
apiVersion: example.com/v1
kind: Tenant
metadata: {name: blue}
spec: {team: blue, sandbox: true, stages: [dev]}
