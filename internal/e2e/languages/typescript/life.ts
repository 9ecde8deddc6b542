// This is the life table's program in TypeScript. Package life says what a script asks for, and life_recipes_test.go what each value must be.
import * as fs from "fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as readafter from "@pulumi/readafter";
import * as aws from "./aws";

interface Use { Recipe: string; Copy: number; Namespace: string; Label: number; Spec: number; Life: number; Given: string }
interface Script { Provider: string; Inside: boolean; Moved: boolean; Broken: boolean; Bystander: number; Uses: Use[] }

// Node's SDK puts the engine's reply for every resource, with its secrets, into a debug line. That would hide a leak of ours in the events.
Object.assign(pulumi.log, { debug: () => Promise.resolve() });

const config = new pulumi.Config();
const script: Script = JSON.parse(fs.readFileSync("script.json", "utf8"));

/** Site is where one use of a recipe is declared. */
class Site {
    constructor(readonly use: Use, readonly opts: pulumi.ResourceOptions) {}

    name(name: string): string { return `${this.use.Recipe}${this.use.Copy}-${name}`; }
    get up(): string { return this.name("up"); }
    get team(): string { return `team${this.use.Label}`; }
    get version(): string { return `v${this.use.Spec}`; }

    metadata(annotations: Record<string, string> = {}) {
        return { namespace: this.use.Namespace, labels: { team: this.team }, annotations: { "pulumi.com/skipAwait": "true", ...annotations } };
    }

    /** named has the options of an upstream that has a name of its own. */
    get named(): pulumi.CustomResourceOptions { return { ...this.opts, deleteBeforeReplace: true }; }

    release(chart: string, name: string | undefined, values: object): k8s.helm.v3.Release {
        return new k8s.helm.v3.Release(this.up, {
            chart: config.require(chart), name, namespace: this.use.Namespace, skipAwait: true, disableOpenapiValidation: true,
            timeout: 300 + this.use.Label, values: { ...values, version: this.version },
        }, name ? this.named : this.opts);
    }
}

type Recipe = (s: Site) => [upstream: pulumi.Resource, value: pulumi.Input<string | undefined>];

const recipes: Record<string, Recipe> = {
    readme: s => {
        const release = s.release("ingressChart", undefined, {});
        const live = new readafter.Get(s.name("live"), {
            type: "kubernetes:core/v1:Service",
            resourceId: pulumi.interpolate`${release.namespace}/${release.name}-controller`,
            ready: true,
        }, s.opts);
        return [release, live.address];
    },

    file: s => {
        const file = new k8s.yaml.v2.ConfigFile(s.up, { file: `${s.up}.yaml` }, s.opts);
        const id = `${s.use.Namespace}/${s.up}`;
        const login = new readafter.Get(s.name("login"), {
            type: "kubernetes:core/v1:Secret",
            resourceId: id,
            failIf: [{ resource: file, expression: "condition=Synced=False" }],
            fields: { key: "secretValues.key" },
        }, s.opts);
        return [file, login.values.key];
    },

    certificate: s => {
        const cert = new k8s.apiextensions.CustomResource(s.up, {
            apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata: { ...s.metadata(), name: s.up },
            spec: { secretName: `${s.up}-tls`, dnsNames: [`${s.version}.example.com`], privateKey: { algorithm: "ECDSA" }, issuerRef: { name: "self" } },
        }, s.named);
        const tls = new readafter.Get(s.name("tls"), {
            type: "kubernetes:core/v1:Secret",
            resourceId: pulumi.interpolate`${cert.id}-tls`,
            producedBy: cert,
        }, s.opts);
        return [cert, tls.secretValues["tls.crt"]];
    },

    argo: s => {
        const argo = s.release("chart", s.up, { open: true });
        const password = new readafter.Keep(s.name("admin"), {
            type: "kubernetes:core/v1:Secret",
            resourceId: pulumi.interpolate`${argo.namespace}/argocd-initial-admin-secret`,
            path: "secretValues.password",
            wait: "5m",
        }, s.opts);
        return [argo, password.value];
    },

    pods: s => {
        const labels = { app: "web" };
        const web = new k8s.apps.v1.Deployment(s.up, {
            metadata: { ...s.metadata(), name: s.up, annotations: { "pulumi.com/waitFor": "jsonpath={.metadata.uid}" } },
            spec: {
                replicas: 3, revisionHistoryLimit: 10 + s.use.Spec, selector: { matchLabels: labels },
                template: { metadata: { labels }, spec: { containers: [{ name: "web", image: "web" }] } },
            },
        }, s.named);
        const pods = new readafter.List(s.name("pods"), {
            apiVersion: "v1",
            kind: "Pod",
            matching: { namespace: web.metadata.namespace, labels: { app: "web" } },
            ready: true,
            atLeast: 3,
        }, s.opts);
        return [web, pods.items.apply(items => items.map(pod => `${pod.metadata.name} `).join(""))];
    },

    job: s => {
        const job = new k8s.batch.v1.Job(s.up, {
            metadata: s.metadata(),
            spec: { template: { metadata: { labels: { schema: s.version } }, spec: { restartPolicy: "Never", containers: [{ name: "main", image: "migrate" }] } } },
        }, s.opts);
        const result = new readafter.Keep(s.name("result"), {
            type: "kubernetes:core/v1:Pod",
            ownedBy: job,
            path: "status.containerStatuses[0].state.terminated.message",
            until: ["jsonpath={.status.phase}=Succeeded"],
            producedBy: job,
        }, s.opts);
        return [job, result.value];
    },

    young: s => {
        const made = new k8s.core.v1.ConfigMap(s.up, { metadata: s.metadata({ version: s.version }), data: { kubeconfig: s.use.Given } }, s.opts);
        const kubeconfig = made.data.kubeconfig;
        const reachable = new readafter.Reachable(s.name("reachable"), { kubeconfig }, s.opts);
        const provider = new k8s.Provider(s.name("cluster"), { kubeconfig: reachable.kubeconfig }, s.opts);
        const live = new readafter.Find(s.name("live"), {
            type: "kubernetes:core/v1:ConfigMap", resourceId: `${s.use.Namespace}/${s.name("there")}`, fields: { value: "data.value" },
        }, { ...s.opts, provider });
        return [made, live.values.value];
    },

    ssm: s => {
        const opts = { ...s.opts, provider: s.opts.provider && cloud };
        const parameter = new aws.Parameter(s.up, {
            name: `${s.use.Namespace}-${s.up}`, type: "String", value: s.version, tags: { team: s.team },
        }, { ...opts, deleteBeforeReplace: true });
        // A miss behind any update defers, so this name does not derive from the parameter.
        const never = `${s.use.Namespace}-never`;
        const type = "aws:index/ssmParameter:SsmParameter", fields = { value: "value" };
        const get = new readafter.Get(s.name("get"), { type, resourceId: parameter.name, fields }, opts);
        const find = new readafter.Find(s.name("find"), { type, resourceId: never, secretOutputs: ["value"] }, opts);
        const [there, missing] = [parameter.name, never].map((name, i) => new readafter.Lookup(s.name(`lookup${i}`), {
            function: "aws:index/getSsmParameter:getSsmParameter", arguments: { name }, fields, optional: true,
        }, opts));
        return [parameter, pulumi.interpolate`${get.values.value} ${find.found} ${there.values.value} ${missing.found}`];
    },
};

function newCluster(parent?: pulumi.Resource): k8s.Provider | undefined {
    const path = config.require("kubeconfig");
    const kubeconfig = script.Provider === "contents" ? pulumi.secret(fs.readFileSync(path, "utf8")) : path;
    return script.Provider === "default" ? undefined : new k8s.Provider("cluster", { kubeconfig }, { parent });
}

const cloud = config.getBoolean("aws") && script.Provider !== "default" ? new aws.Provider("cloud") : undefined;

/** A home is what the first uses of all recipes share, or the second ones. At the top they all have one. */
const homes = new Map<number, { parent?: pulumi.Resource; cluster?: k8s.Provider }>();

function homeOf(copy: number) {
    const n = script.Inside ? copy : 1;
    let home = homes.get(n);
    if (!home) {
        const parent = script.Inside ? new pulumi.ComponentResource(`life:index:Home${n}`, "home") : undefined;
        home = { parent, cluster: newCluster(parent) };
        homes.set(n, home);
    }
    return home;
}

function optionsOf(use: Use): pulumi.ResourceOptions {
    const { parent, cluster } = homeOf(use.Copy);
    // The engine does not move the members of a remote component that gets a new parent.
    if (!script.Inside && (!script.Moved || use.Recipe === "file")) {
        return { provider: cluster };
    }
    const first = "life:index:Recipe";
    const component = new pulumi.ComponentResource(script.Moved ? "life:index:Moved" : first, `${use.Recipe}${use.Copy}-component`, {}, {
        parent, providers: [cluster, cloud].filter(p => p !== undefined), aliases: script.Inside && script.Moved ? [{ type: first }] : [],
    });
    return { parent: component, aliases: script.Inside ? [] : [{ parent: pulumi.rootStackResource }] };
}

const values: Record<string, pulumi.Input<string | undefined>> = {};
const upstreams = script.Uses.map(use => {
    const site = new Site(use, optionsOf(use));
    const [upstream, value] = recipes[use.Recipe](site);
    values[site.name("value")] = value;
    new k8s.core.v1.ConfigMap(site.name("user"), { data: { value: pulumi.interpolate`${value}` } }, site.opts);
    return upstream;
});

const provider = homeOf(1).cluster;
new k8s.core.v1.ConfigMap("bystander", { data: { value: `${script.Bystander}` } }, { provider });
if (script.Broken) {
    new k8s.core.v1.ConfigMap("broken", { data: { "not a valid key": "" } }, { provider, dependsOn: upstreams });
}
export = values;
