# A JSON patch, because a merge would put the sidecar before the repo server's own container.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: krender
    image: krender-sidecar
    # Argo CD's own init container copies this program into var-files.
    command: [/var/run/argocd/argocd-cmp-server]
    securityContext:
      runAsNonRoot: true
      runAsUser: 999
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    # Compositions are code from the repositories: mount no secrets here.
    volumeMounts:
      - {name: var-files, mountPath: /var/run/argocd}
      - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
      # Never the repo server's own /tmp, which holds every other repository's checkout.
      - {name: krender-tmp, mountPath: /tmp}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: krender-tmp, emptyDir: {}}
