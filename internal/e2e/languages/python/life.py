"""The life table's program in Python. It declares what life.ts does."""

import json
from functools import cache
from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s
import pulumi_readafter as readafter
from pulumi import Output, ResourceOptions

config = pulumi.Config()
script = json.loads(Path("script.json").read_text())


class Site:
    """Where one use of a recipe is declared."""

    def __init__(self, use, opts):
        self.use, self.opts = use, opts
        self.up, self.namespace = self.name("up"), use["Namespace"]
        self.team, self.version = f"team{use['Label']}", f"v{use['Spec']}"
        # These are the options of an upstream that has a name of its own.
        self.named = opts.merge(ResourceOptions(delete_before_replace=True))

    def name(self, name):
        return f"{self.use['Recipe']}{self.use['Copy']}-{name}"

    def metadata(self, name=None, **annotations):
        annotations["pulumi.com/skipAwait"] = "true"
        return {"name": name, "namespace": self.namespace, "labels": {"team": self.team}, "annotations": annotations}

    def release(self, chart, name, **values):
        return k8s.helm.v3.Release(
            self.up,
            chart=config.require(chart),
            name=name,
            namespace=self.namespace,
            skip_await=True,
            disable_openapi_validation=True,
            timeout=300 + self.use["Label"],
            values={**values, "version": self.version},
            opts=self.named if name else self.opts,
        )


def readme(s):
    release = s.release("ingressChart", None)
    service = Output.concat(release.namespace, "/", release.name, "-controller")
    live = readafter.Get(s.name("live"), type="kubernetes:core/v1:Service", resource_id=service, ready=True, opts=s.opts)
    return release, live.address


def file(s):
    manifests = k8s.yaml.v2.ConfigFile(s.up, file=f"{s.up}.yaml", opts=s.opts)
    login = readafter.Get(
        s.name("login"),
        type="kubernetes:core/v1:Secret",
        resource_id=f"{s.namespace}/{s.up}",
        fail_if=[{"resource": manifests, "expression": "condition=Synced=False"}],
        fields={"the_key": "secretValues.key"},
        opts=s.opts,
    )
    return manifests, login.values["the_key"]


def certificate(s):
    spec = {
        "secretName": f"{s.up}-tls",
        "dnsNames": [f"{s.version}.example.com"],
        "privateKey": {"algorithm": "ECDSA"},
        "issuerRef": {"name": "self"},
    }
    cert = k8s.apiextensions.CustomResource(
        s.up, api_version="cert-manager.io/v1", kind="Certificate", metadata=s.metadata(s.up), spec=spec, opts=s.named
    )
    secret = Output.concat(cert.id, "-tls")
    tls = readafter.Get(s.name("tls"), type="kubernetes:core/v1:Secret", resource_id=secret, produced_by=cert, opts=s.opts)
    return cert, tls.secret_values["tls.crt"]


def argo(s):
    release = s.release("chart", s.up, open=True)
    password = readafter.Keep(
        s.name("admin"),
        type="kubernetes:core/v1:Secret",
        resource_id=Output.concat(release.namespace, "/argocd-initial-admin-secret"),
        path="secretValues.password",
        wait="5m",
        opts=s.opts,
    )
    return release, password.value


def pods(s):
    labels = {"app": "web"}
    spec = {
        "replicas": 3,
        "revision_history_limit": 10 + s.use["Spec"],
        "selector": {"match_labels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web"}]}},
    }
    metadata = {**s.metadata(s.up), "annotations": {"pulumi.com/waitFor": "jsonpath={.metadata.uid}"}}
    web = k8s.apps.v1.Deployment(s.up, metadata=metadata, spec=spec, opts=s.named)
    found = readafter.List(
        s.name("pods"),
        api_version="v1",
        kind="Pod",
        matching={"namespace": web.metadata.namespace, "labels": labels},
        ready=True,
        at_least=3,
        opts=s.opts,
    )
    return web, found.items.apply(lambda items: "".join(f"{pod['metadata']['name']} " for pod in items))


def job(s):
    template = {
        "metadata": {"labels": {"schema": s.version}},
        "spec": {"restart_policy": "Never", "containers": [{"name": "main", "image": "migrate"}]},
    }
    migration = k8s.batch.v1.Job(s.up, metadata=s.metadata(), spec={"template": template}, opts=s.opts)
    result = readafter.Keep(
        s.name("result"),
        type="kubernetes:core/v1:Pod",
        owned_by=migration,
        path="status.containerStatuses[0].state.terminated.message",
        until=["jsonpath={.status.phase}=Succeeded"],
        produced_by=migration,
        opts=s.opts,
    )
    return migration, result.value


def young(s):
    made = k8s.core.v1.ConfigMap(s.up, metadata=s.metadata(version=s.version), data={"kubeconfig": s.use["Given"]}, opts=s.opts)
    reachable = readafter.Reachable(s.name("reachable"), kubeconfig=made.data["kubeconfig"], opts=s.opts)
    provider = k8s.Provider(s.name("cluster"), kubeconfig=reachable.kubeconfig, opts=s.opts)
    live = readafter.Find(
        s.name("live"),
        type="kubernetes:core/v1:ConfigMap",
        resource_id=f"{s.namespace}/{s.name('there')}",
        fields={"value": "data.value"},
        opts=ResourceOptions(parent=s.opts.parent, aliases=s.opts.aliases, provider=provider),
    )
    return made, live.values["value"]


def aws_package():
    """Makes the call that "pulumi package add terraform-provider" would generate."""
    return pulumi.runtime.settings.register_package(
        "terraform-provider", "1.0.0", "", "aws", "0.0.0", config.require("awsPackage")
    )


def ssm(s):
    opts = ResourceOptions(parent=s.opts.parent, aliases=s.opts.aliases, provider=cloud if s.opts.provider else None)
    token, fields = "aws:index/ssmParameter:SsmParameter", {"value": "value"}
    inputs = {"name": f"{s.namespace}-{s.up}", "type": "String", "value": s.version, "tags": {"team": s.team}}
    named = opts.merge(ResourceOptions(delete_before_replace=True))
    parameter = pulumi.CustomResource(token, s.up, inputs, named, package_ref=aws_package())
    # A miss behind any update defers, so this name does not derive from the parameter.
    never = f"{s.namespace}-never"
    get = readafter.Get(s.name("get"), type=token, resource_id=parameter.name, fields=fields, opts=opts)
    find = readafter.Find(s.name("find"), type=token, resource_id=never, secret_outputs=["value"], opts=opts)
    there, missing = (
        readafter.Lookup(
            s.name(f"lookup{i}"),
            function="aws:index/getSsmParameter:getSsmParameter",
            arguments={"name": name},
            fields=fields,
            optional=True,
            opts=opts,
        )
        for i, name in enumerate([parameter.name, never])
    )
    text = Output.format("{} {} {} {}", get.values["value"], find.found, there.values["value"], missing.found)
    return parameter, text.apply(str.lower)


recipes = {recipe.__name__: recipe for recipe in [readme, file, certificate, argo, pods, job, young, ssm]}

cloud = None
if config.get_bool("aws") and script["Provider"] != "default":
    cloud = pulumi.ProviderResource(
        "aws", "cloud", config.require_object("awsSettings"), ResourceOptions(version="0.0.0"), package_ref=aws_package()
    )


@cache
def home(n):
    """Returns the parent and the provider that the first uses of all recipes share, or the second ones."""
    parent = pulumi.ComponentResource(f"life:index:Home{n}", "home") if script["Inside"] else None
    if script["Provider"] == "default":
        return parent, None
    path = config.require("kubeconfig")
    kubeconfig = Output.secret(Path(path).read_text()) if script["Provider"] == "contents" else path
    return parent, k8s.Provider("cluster", kubeconfig=kubeconfig, opts=ResourceOptions(parent=parent))


def options(use):
    inside, moved, first = script["Inside"], script["Moved"], "life:index:Recipe"
    parent, cluster = home(use["Copy"] if inside else 1)
    # The engine does not move the members of a remote component that gets a new parent.
    if not inside and (not moved or use["Recipe"] == "file"):
        return ResourceOptions(provider=cluster)
    component = pulumi.ComponentResource(
        "life:index:Moved" if moved else first,
        f"{use['Recipe']}{use['Copy']}-component",
        opts=ResourceOptions(
            parent=parent,
            providers=[provider for provider in [cluster, cloud] if provider],
            aliases=[pulumi.Alias(type_=first)] if inside and moved else [],
        ),
    )
    return ResourceOptions(parent=component, aliases=[] if inside else [pulumi.Alias(parent=pulumi.ROOT_STACK_RESOURCE)])


upstreams = []
for use in script["Uses"]:
    site = Site(use, options(use))
    upstream, value = recipes[use["Recipe"]](site)
    upstreams.append(upstream)
    pulumi.export(site.name("value"), value)
    k8s.core.v1.ConfigMap(site.name("user"), data={"value": value}, opts=site.opts)

on = ResourceOptions(provider=home(1)[1])
k8s.core.v1.ConfigMap("bystander", data={"value": str(script["Bystander"])}, opts=on)
if script["Broken"]:
    k8s.core.v1.ConfigMap("broken", data={"not a valid key": ""}, opts=on.merge(ResourceOptions(depends_on=upstreams)))
