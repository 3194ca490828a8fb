apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata:
    name: jwt
    namespace: billing
spec:
    secretTemplates:
        - name: ENC[AES256_GCM,data:CTpZ,iv:bazJEJmvSast96HziTyKHVsfCoCZLO9x4cLdLpx6lso=,tag:7kaSLo/eS93SbMX5h7TPvA==,type:str]
          stringData:
            key: ENC[AES256_GCM,data:lbbEPsG128GKf57y9EtHoA==,iv:M4qmaEPbsWTDKC1s0Jeku/1GB/BsafqPUpgg1qWPqNI=,tag:bfPQJbMkS15kj2KsU97zFQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBiQUFrKzcwWW5pYTRUZFJ5
            TUhSNFVmOE83b05xTlVvSk5xYVE4UloraGw0CjFZTUtTWkRxM1pqN1Y2RkdSMmRj
            cktackcxQmpyUUkrTW1maEVZcnNxVk0KLS0tIHpoZHY0cEVscGxSZjU1UmlCaHNX
            NHlRcnBpSlBkeGF6Mzl2TURZUk16dWcKaq854UI+DmcW8SHbrlQNZOo5Twf09Qvc
            DtI9srOFtPtlsjv3ndh7aFiSrzzgAdphfwTXVWra2qVGKK+BvwfXRA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1srm3ugy4h3e7gxdsfkn09263d5f02ldduwtcvmzu46hkgjwc2e3qkfkja0
    encrypted_suffix: Templates
    lastmodified: "2026-12-25T10:05:43Z"
    mac: ENC[AES256_GCM,data:36V8Z01dI2TQHyBS7kqaDw/1SPNEVf33m3Zi1hE1m9QszSADv7upNrBJb67mBXMkum58MzTgPzxO3rXorrmo64lF1Hcu9VsADw5rmFoFxQc/C4If8FvOHgtexUiz9BI+UcnQWq1SN9kP4rz3UDt4qTZiP8HTQk9sacDTFaWR9Pk=,iv:hQ8vzi1N7VWX2eSNenIiZR+jbRijM62KkONboz/Cfkk=,tag:5si1htjj11IM/8TXxM9TiQ==,type:str]
    version: 3.13.1
