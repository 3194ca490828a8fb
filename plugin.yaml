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
  parameters:
    static: # hints for the UI; each is the flag of `render` with that name
      - name: recursive
        tooltip: Also render each subfolder that has composition files.
        itemType: boolean
      - name: parameters
        tooltip: The values for parameter(NAME).
        collectionType: map
      - name: mode
        tooltip: kro, the default, renders RGDs and instances; direct renders their children.
      - name: kro-version
        tooltip: The cluster's kro, which decides what is refused.
      - name: feature-gate
        tooltip: The feature gates that are on in the cluster's kro.
        collectionType: array
      - name: lifecycle
        tooltip: managed adds the record and the claim hook of krender-job.
      - name: app
        tooltip: What names this source in the managed record. By default, the Application.
      - name: job-image
        tooltip: The image of the claim hook.
      - name: migrate-v032
        tooltip: Render the one-shot upgrade of artifact bindings from TypeKro 0.32.
        itemType: boolean
      - name: allow-breaking
        tooltip: The kinds to whose CRD kro may make a breaking change.
        collectionType: array
      - name: strict
        tooltip: Treat warnings as errors.
        itemType: boolean
      - name: timeout
        tooltip: Seconds after which a render is stopped. Keep it below Argo CD's own limit.
      - name: max-memory
        tooltip: The MiB of memory above which a render is stopped.
