name: app
runtime: yaml
resources:
  api:
    type: kubernetes:core/v1:Service
    properties:
      spec: {ports: [{port: 443}]}
  live:
    type: readafter:Get
    properties:
      type: kubernetes:core/v1:Service
      resourceId: ${api.id}
      ready: true
outputs:
  address: ${live.address}
