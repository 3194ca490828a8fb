---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  creationTimestamp: null
  name: jwt
  namespace: shop
spec:
  encryptedData:
    key: AQDX492CHIFlZB8u5ZfgpIbSPwDU7rPP+i0dUTy9QZxvmRY8T92MWhS7VpZjKcsrHCNzKd6xVsntrAnSXzHu3gZuoV6pK5nVZuIoBAqo60uhCNYdgj3fs3XlKTkAEqq1v8Y3EslXswzkjYwVvCUYuqfti+WPLVWIpPkpHAoISlX1goTcWg3xaH8WRMpE7/pOgJcGijUfQ5sfeFYUKyPAewTQL7JxZNtUsUhHssoLqdxcQtn7qbXWWp+blqc67xeYK5GBpMyqQdKlluYI1z5uWqsmyY9UOlKEYGsBJqaqysV2kXdJxYWDqxdin1TlgCqyqebzn9+0crrezYZU4VaGbh7SRDTsAQzgnxE1fz8dr8lDA40cs5m7Nt3tUsrOXNwVZvw=
  template:
    metadata:
      creationTimestamp: null
      name: jwt
      namespace: shop
