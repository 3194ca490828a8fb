---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  annotations:
    sealedsecrets.bitnami.com/cluster-wide: "true"
  creationTimestamp: null
  name: jwt
  namespace: shop
spec:
  encryptedData:
    key: AQDMjkcnmya6dMtJrVgJN48r48PXfIm6faPAx6fhtPaO8elzOCSN9z5BhyUAOa+D9mis88C0tZPyPlkUXKU75+Zpa5OXXhcccb4SCqRqUk/yuPEx3BW2fOjPaxGgJLPBZ9jUhe38K7XkaN1ANoj5XRFOdXcU0MbDZda0nBsF8Za7WJNWTqgts09KRZEIVzwvWlOluxNRCT4FZO2dY6Gmmre8BqEUPVdwu2ieOe8g/tpA+mV5XDj3EOcBABvExhXKg35Tih2DIKGIvMUaqSxtxKlgoQbNJHkVihQjT/QFgefhm3a7efWCnxXql2KizyhY5YGC+rTqyt0jErbrHeGUt+0e7VRNEhBuwHc+k7wdLpi4uadyQhKdNffDI9yXSeXzYQc=
  template:
    metadata:
      annotations:
        sealedsecrets.bitnami.com/cluster-wide: "true"
      creationTimestamp: null
      name: jwt
      namespace: shop
