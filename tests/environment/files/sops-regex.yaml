apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata:
    name: jwt
    namespace: shop
spec:
    secretTemplates:
        - name: jwt
          stringData:
            key: ENC[AES256_GCM,data:6k+MPyvqCeC9vhHV13foIw==,iv:R6w2jsN9WmkZhPEuA4lJjXrPJTha1J+MHcWUpU3QxH8=,tag:r31w/XKmMXURN9nq3gVeVw==,type:str]
            extra: ENC[AES256_GCM,data:0Ip8rFMD6Q==,iv:kJWiP3xA3oU9cZorsXsIjHRBne1DHTTo4pHd7ARvmxM=,tag:qVH6ZKR4/g9XAPSIxXOQxw==,type:str]
            empty: ""
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBiME05dU0xaWlKQzU4U3Zr
            UVBzOStzK2RuK2RoVUFOK052UjQ1YTViaEhrCkttV2RDZXg1amlSVkJSdW96RDhX
            bDI4cWd5SkUwOGhkVFFFNnd6bUdaZlUKLS0tIHg2RDQxMmRwTjZIRHlDY01ERDZE
            Q3ZYeTlLcVh3NDhpSFljM0tvcWZ5UUUKg1IQecuSIUxOMnJjYJYKxJ+2GpIF+ohs
            vrqFODqd1JpJhlib+6q7gHEAhTZVdK5VE6I2Svifa/1H8T/NgIcr2w==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1srm3ugy4h3e7gxdsfkn09263d5f02ldduwtcvmzu46hkgjwc2e3qkfkja0
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T10:02:49Z"
    mac: ENC[AES256_GCM,data:alR3/MDjvlivFe8B9PvSD7uZ2HuZmrWHYzQf9a2FzvI0FqS6QCnccQgqWKZnZr9fulzU4ZaCzVgdd5he+zM95ABdLWkVSkp9iV+5ehn24+gRdBOMXoE9Ja/g17Rc7Gbcb0LM+N2K4T/L6VCUwUK1luf2AEQS+FBkNV71pZKi1Jg=,iv:6OueFUJOOtgz3f/NOIrgIuC5DI9BGoLCqxmsKNEe3hM=,tag:tvwDEEJByFOTMNR259kO2w==,type:str]
    version: 3.13.1
