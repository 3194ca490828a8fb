# A rendered RGD holds no Namespace. Applied over an RGD that did, it makes kro prune that
# Namespace with everything in it. This policy refuses the write, whoever sends it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: krender-pre-hoist-guard
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: Namespace}
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: krender.dev/lifecycle, operator: Exists}
    resourceRules:
      - apiGroups: [kro.run]
        apiVersions: ["*"]
        resources: [resourcegraphdefinitions]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: spec-is-new-or-changed
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: >-
        params.metadata.labels['kro.run/instance-kind'] != object.spec.schema.kind ||
        params.metadata.labels[?'kro.run/instance-group'].orValue(object.spec.schema.group) != object.spec.schema.group
      reason: Forbidden
      messageExpression: >-
        'PRE_HOIST_NAMESPACE_CONFLICT: kro manages the Namespace ' + params.metadata.name +
        ' for an instance of ' + object.spec.schema.kind + ', and this RGD would make kro delete it.' +
        ' Keep it with `krender-job adopt -f FILE`, or delete the instance first.'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: krender-pre-hoist-guard
spec:
  policyName: krender-pre-hoist-guard
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchExpressions:
        - {key: kro.run/instance-kind, operator: Exists}
