# The shape of sops-secrets-operator 0.21's SopsSecret, written here since no Go module has its CRD.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sopssecrets.isindir.github.com}
spec:
  group: isindir.github.com
  names: {kind: SopsSecret, plural: sopssecrets}
  scope: Namespaced
  versions:
    - name: v1alpha3
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion: &text {type: string}
            kind: *text
            metadata: {type: object}
            spec:
              type: object
              required: [secretTemplates]
              properties:
                suspend: &switch {type: boolean}
                enforceOwnership: *switch
                secretTemplates:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: *text
                      type: *text
                      labels: &map {type: object, additionalProperties: *text}
                      annotations: *map
                      data: *map
                      stringData: *map
            sops:
              type: object
              properties:
                age: &keys
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                azure_kv: *keys
                gcp_kms: *keys
                hc_vault: *keys
                kms: *keys
                pgp: *keys
                encrypted_regex: *text
                encrypted_suffix: *text
                lastmodified: *text
                mac: *text
                mac_only_encrypted: *switch
                version: *text
            status: {type: object, properties: {message: *text}}
