# A CRD whose fields Python cannot all name.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: false
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            class: {type: string}
            id: {type: integer}
            spec:
              type: object
              required: [size, from]
              properties:
                size: {type: string, enum: [small, large]}
                from: {type: string}
                x-port: {x-kubernetes-int-or-string: true}
                list: {type: array, items: {type: object, properties: {str: {type: string}, list: {type: array, items: {type: string}}, more: {type: array, items: {type: string}}}}}
                names: {type: array, items: {type: string}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                access: {type: string, enum: [ReadWriteOnce, ReadOnlyMany, ReadWriteMany, ReadWriteOncePod]}
                limits: {type: object, additionalProperties: {type: number}}
            status:
              type: object
              properties:
                url: {type: string}
