"""One Argo CD Application. No Argo CD API server runs, so each action is a write to the object."""

import contextlib

from tests.cluster.api import ApiError, reference, wait_until

_REFRESH = "argocd.argoproj.io/refresh"


def plugin_parameters(values):
    """`{name: text, list or dict}` as an Application spells it."""
    fields = {str: "string", list: "array", dict: "map"}
    return [{"name": name, fields[type(value)]: value} for name, value in values.items()]


class Application:
    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name
        self.target = reference("argoproj.io/v1alpha1", "Application", name, "argocd")

    def get(self):
        return self.cluster.get(self.target)

    def patch(self, body):
        return self.cluster.patch(self.target, body=body)

    def set_parameters(self, values):
        self.patch({"spec": {"source": {"plugin": {"parameters": plugin_parameters(values)}}}})

    def wait(self, until):
        """The status, once `until(status)` holds."""
        __tracebackhide__ = True
        return self.cluster.wait(self.target, until=lambda app: until(app["status"]))["status"]

    def wait_healthy(self, revision=None):
        """Until it is Synced and Healthy, at `revision` if one is given, and no sync runs."""
        __tracebackhide__ = True

        def settled(app):
            sync, health = app["status"]["sync"], app["status"]["health"]
            state = (sync["status"], health["status"], "operation" in app)
            return state == ("Synced", "Healthy", False) and revision in (None, sync["revision"])

        return self.cluster.wait(self.target, until=settled)["status"]

    def refresh(self, *, hard=False):
        """Make Argo CD see the newest commit, and return the status."""
        self.patch({"metadata": {"annotations": {_REFRESH: "hard" if hard else "normal"}}})
        return self.cluster.wait(
            self.target, until=lambda app: _REFRESH not in app["metadata"].get("annotations", {})
        )["status"]

    def start_sync(self, **options):
        """Of the newest commit, with pruning. `options` are fields of `operation.sync`."""
        # Without the None, the options of the last sync would carry over.
        operation = {"sync": {"prune": True} | options}
        self.patch({"operation": operation, "status": {"operationState": None}})

    def wait_sync(self):
        """The finished sync's `operationState`: see its `phase` and `message`."""
        __tracebackhide__ = True
        return self.wait(lambda status: status["operationState"]["finishedAt"])["operationState"]

    def sync(self, **options):
        """Sync, and require success."""
        __tracebackhide__ = True
        self.start_sync(**options)
        state = self.wait_sync()
        assert state["phase"] == "Succeeded", state
        return state

    def play_hook(self, namespace, run):
        """Stand in for the kubelet: wait for a hook Job, and finish it as `run(job)` says.

        `run` returns whether the pod succeeded. The Job is returned.
        """

        def waiting():
            for job in self.cluster.list("batch/v1", "Job", namespace):
                notes = job["metadata"].get("annotations", {})
                ours = notes.get("argocd.argoproj.io/tracking-id", "").startswith(f"{self.name}:")
                if ours and "argocd.argoproj.io/hook" in notes and not job["status"]:
                    return job

        job = wait_until(waiting, what=lambda: f"a hook Job of {self.get().get('status')}")
        self.cluster.report_job_finished(job["metadata"]["name"], namespace, succeeded=run(job))
        return job

    def delete(self, *, cascade=True, wait=True):
        finalizers = ["resources-finalizer.argocd.argoproj.io"] if cascade else None
        self.patch({"metadata": {"finalizers": finalizers}})
        self.cluster.delete(self.target, wait=wait)

    def discard(self):
        """Remove the Application at once, leaving its objects."""
        with contextlib.suppress(ApiError):
            self.delete(cascade=False, wait=False)
