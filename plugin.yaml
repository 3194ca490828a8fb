apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: krender
spec:
  discover:
    find:
      command: [krender, discover]
  generate:
    command: [krender, generate]
