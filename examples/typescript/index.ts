import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as readafter from "@pulumi/readafter";

const api = new k8s.core.v1.Service("api", { spec: { ports: [{ port: 443 }] } });

const live = new readafter.Get("live", {
    type: "kubernetes:core/v1:Service",
    resourceId: pulumi.interpolate`${api.metadata.namespace}/${api.metadata.name}`,
    ready: true,
});
export const address = live.address;
