---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  annotations:
    sealedsecrets.bitnami.com/namespace-wide: "true"
  creationTimestamp: null
  name: jwt
  namespace: shop
spec:
  encryptedData:
    key: AQC2JMURkyBf8ovrNTO1ou69p3AQIymPGE1nPFH3OcAB+S+ipeyZ0X5uLoB9Tu82tL2ykScOYUyxxvJa4/LvbfxR4AGe2ok2nFUNQFWSQ2Rtz3Km58U+EsH+t43zxUTWYmygucmmJ7oZJWCulySiG7v/b1DeYzYdtmNyeEaZUyq82X37UFoc9/mIDLB/Wk3/ggvGq2UDRVDmtGS3HHer1Mm8SJYWHIzcRUcudfgeEmPjyOXzba+igq63n/wfV2/7EgyXW+61v022eL7KLzyKQ0Q04REFrFWSBjkz5Rz7QHMgzngZdr4m9Wq+qA+dOImlKo3ZX7zJj/AklpSyuAbJWxuYEyGELvSEM4BZo6yBj4ddxZ02r3n+55ISn3or+I4QQeQ=
  template:
    metadata:
      annotations:
        sealedsecrets.bitnami.com/namespace-wide: "true"
      creationTimestamp: null
      name: jwt
      namespace: shop
