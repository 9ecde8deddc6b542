import pulumi
import pulumi_kubernetes as k8s
import pulumi_readafter as readafter

api = k8s.core.v1.Service("api", spec={"ports": [{"port": 443}]})

live = readafter.Get("live", type="kubernetes:core/v1:Service", resource_id=api.id, ready=True)
pulumi.export("address", live.address)
