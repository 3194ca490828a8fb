apiVersion: v1
kind: ServiceAccount
metadata:
  name: krender-sweep
  namespace: krender-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-sweep
  labels:
    krender.dev/aggregate-to-teardown: "true"
rules:
  # To know that a Namespace is empty. Not `get`, which would include exec and proxy.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, delete]
  - apiGroups: [kro.run]
    resources: [resourcegraphdefinitions]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-sweep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-sweep}
subjects:
  - {kind: ServiceAccount, name: krender-sweep, namespace: krender-system}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: krender-sweep
  namespace: krender-system
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 0 # exit 3 fails the Job, and the next one tries again
      activeDeadlineSeconds: 1800
      template:
        spec:
          serviceAccountName: krender-sweep
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: sweep
              image: krender-job
              command: [krender-job, sweep, --timeout=2m]
              terminationMessagePolicy: FallbackToLogsOnError
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
