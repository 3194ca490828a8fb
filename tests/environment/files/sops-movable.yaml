apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata:
    name: jwt
    namespace: shop
spec:
    secretTemplates:
        - name: jwt
          stringData:
            key: ENC[AES256_GCM,data:XK2ZUb1oZK7hhtvbeY5d9w==,iv:XV1s0+S+RpjwnJPTf73bUYXTbeAug+aWRc1rh+qml/w=,tag:t00Fd174pPjLzHKCPDDtVw==,type:str]
            extra: ENC[AES256_GCM,data:bmYCioPmHA==,iv:HqaKW2JDxsWteQYb+YHzV8RPbKvGxcWV5k8pTj0YBl8=,tag:dY0Q7WKtZJ6t3ScL0+S82A==,type:str]
            empty: ""
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBQNnczUkVBYlUrT1B3QWF3
            T1JRWCtZeXcvb0RNcHB0Y3ZibUgyRy9hZm1NCmdDZlNUZkEva1lqMnlDK2RNbFdn
            VTJldkdRdWcwVWFBQlozRVpPYlhwWUEKLS0tIEJqVmZidnNXYzg0ZXlOZU9CajhC
            OVJHcm05LzBQbVBJdU16MnpUL2J5SzQK+UbARyJbkhcyiO5M21zgWHSIBeoFrCGn
            nQPY/Wxul1NUilglXo+xT11ixjMhDJhDAZyQrjgeL/hdIwa1nnplaA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1srm3ugy4h3e7gxdsfkn09263d5f02ldduwtcvmzu46hkgjwc2e3qkfkja0
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T10:02:50Z"
    mac: ENC[AES256_GCM,data:k7T8SaXYe1KEgDB1oZQIX34alfrElJXjg3OHIQt/VFcUPuM7F91mEjffhya9PSSE2pT24oEXjHKJj2o1mf1+A2THbycDMjM3aL6M9NJiQ60hOpGQ4YZ0MPBvct2/M0K6bFT5U4DYxLpuDKkR/M65AMQKf/b/XfdVEwOHdEm1N6Y=,iv:KYZuZBtEEAGK+JSczTvpn65bMYQEsvOIVHBzHkN9VNc=,tag:L1gcO0kcgpy4jzAMKTI3lg==,type:str]
    mac_only_encrypted: true
    version: 3.13.1
