apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata:
    name: jwt
    namespace: shop
spec:
    secretTemplates:
        - name: ENC[AES256_GCM,data:HDf4,iv:bNXVcBcO2BpVTiJEK7Az9tHgzjnQv4fCYHZ3REhm3WE=,tag:5dOWURBBIgkxVlLdbeJiWg==,type:str]
          stringData:
            key: ENC[AES256_GCM,data:gkkdNFtyUESqOvLTopwdJA==,iv:duv/aqK1TFAWfSdf672mp4YJcsj/DaXKy2k6vvoB0s8=,tag:Imrk2veoL2/Dl10DKc35Ow==,type:str]
            extra: ENC[AES256_GCM,data:vzM1A7zs8w==,iv:MLiLML2CX6ADXVGU8I1X40M75Dq629RL2IceQvQDS4A=,tag:4hQk+WDbaz8DMZU8mkj8pw==,type:str]
            empty: ""
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB1cEpqeHlmNWhEOStoc05O
            UVJjSVpWNTFHRTBZeEhvdnZVbEFyaktadFE4CnVJQkR0UHNFbURyOGc0MnZkTDll
            eHBGRDlWTHhSRmJPTGZEa0RlMm02d2cKLS0tIGphQ0Zia0JQTTYwVWxqZ3NvTkh6
            Ymx0c2hyRERsdk5rZTF6ZUlsY0FIQm8K0C2Ua7Xyek8P5lKEPexGh2vJulFAwLAC
            xQU2mrvaZDq8EaMTrDPy1NwUcFEsTfX7PauTyA4o6wcdRjvRnfIaog==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1srm3ugy4h3e7gxdsfkn09263d5f02ldduwtcvmzu46hkgjwc2e3qkfkja0
    encrypted_suffix: Templates
    lastmodified: "2026-12-25T10:02:49Z"
    mac: ENC[AES256_GCM,data:cL36exza3MBFyM14KA/3HFQBfpSH21zYuJ59dFtRZx/PejZ+bjLv1gZqZqNWAOv8S4PpCmFPxtwYpJm1oRAFyeJlJLwzqDEf0YirdMaMG2js82Q0T/I7AHLaEQUffPdvc/orpu29ExRYz2mV0EiCAw4jgijn7FFPj4CbCHtVbSw=,iv:uzM/F19MRYALy/7wEljH7ZU4yH+MUyUrdsL0LRVo5H8=,tag:m4djet2fnj66BYp1PF49MA==,type:str]
    version: 3.13.1
