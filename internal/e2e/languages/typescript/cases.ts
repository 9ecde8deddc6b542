// These are small programs for single tests. CASE names one, and each returns its exports.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as readafter from "@pulumi/readafter";

const config = new pulumi.Config();
const namespace = process.env.NAMESPACE ?? "";
const configMap = "kubernetes:core/v1:ConfigMap";
const fields = { value: "data.value" };

/** many exports the values of the ConfigMaps map0, map1 and so on. */
function many(read: (name: string, id: string) => pulumi.Output<string>): pulumi.Inputs {
    const names = Array.from({ length: Number(process.env.COUNT) }, (_, i) => `map${i}`);
    return Object.fromEntries(names.map(name => [name, read(name, `${namespace}/${name}`)]));
}

const cases: Record<string, () => pulumi.Inputs> = {
    stock: () => many((name, id) => k8s.core.v1.ConfigMap.get(name, id).data.value),
    get: () => many((name, resourceId) => new readafter.Get(name, { type: configMap, resourceId, fields }).values.value),
    wait: () => many((name, resourceId) => new readafter.Get(name, { type: configMap, resourceId, fields, until: ["create"] }).values.value),

    parent: () => {
        const provider = new k8s.Provider("cluster", { kubeconfig: config.require("kubeconfig") });
        const parent = new k8s.core.v1.ConfigMap("parent", { data: { value: "v" } }, { provider });
        const resourceId = `${namespace}/there`;
        return {
            get: new readafter.Get("get", { type: configMap, resourceId, fields, producedBy: parent }, { parent }).values.value,
            find: new readafter.Find("find", { type: configMap, resourceId, fields }, { parent }).values.value,
            list: new readafter.List("list", { apiVersion: "v1", kind: "ConfigMap", matching: { namespace, labels: "app=there" } }, { parent }).items.apply(items => items[0].data.value),
            gone: new readafter.Gone("gone", { type: configMap, resourceId: `${namespace}/never` }, { parent }).gone,
        };
    },

    transformed: () => {
        const provider = new k8s.Provider("cluster", { kubeconfig: config.require("kubeconfig") });
        pulumi.runtime.registerStackTransformation(({ type, props, opts }) => (type === configMap ? { props, opts: { ...opts, provider } } : undefined));
        const made = new k8s.core.v1.ConfigMap("made", { data: { value: "v" } });
        return { value: new readafter.Get("live", { type: configMap, resourceId: made.id, fields }).values.value };
    },

    explicit: () => {
        const providers = [new k8s.Provider("cluster", { kubeconfig: config.require("kubeconfig") }), new readafter.Provider("readafter")];
        const parent = new pulumi.ComponentResource("my:index:Site", "site", {}, { providers });
        return { value: new readafter.Find("find", { type: configMap, resourceId: `${namespace}/there`, fields }, { parent }).values.value };
    },

    customMember: () => {
        const group = new k8s.yaml.v2.ConfigGroup("group", { yaml: process.env.MEMBER });
        return { live: new readafter.Get("live", { type: configMap, resourceId: `${namespace}/there`, producedBy: group.resources }).outputs };
    },

    unsealable: () => {
        const file = new k8s.yaml.v2.ConfigFile("file", { file: "sealed.yaml" });
        const failIf = [{ resource: file, expression: "condition=Synced=False" }];
        new readafter.Get("bystander", { type: configMap, resourceId: `${namespace}/never`, wait: "1h" });
        return { key: new readafter.Get("login", { type: "kubernetes:core/v1:Secret", resourceId: `${namespace}/login`, failIf }).secretValues.key };
    },

    secret: () => {
        const made = new k8s.core.v1.ConfigMap("made", { data: { value: pulumi.secret(process.env.SECRET ?? "") } });
        const login = new readafter.Get("login", { type: "kubernetes:core/v1:Secret", resourceId: `${namespace}/login`, fields: { name: "metadata.name" } });
        const live = new readafter.Get("live", { type: configMap, resourceId: made.id, fields });
        return { name: login.values.name, decoded: login.secretValues, data: login.data, all: login.outputs, back: live.values, whole: live.outputs };
    },

    wrongKind: () => ({ live: new readafter.Get("live", { type: "kubernetes:core/v1:Servise", resourceId: `${namespace}/api` }).outputs }),
};

export = cases[process.env.CASE ?? ""]();
