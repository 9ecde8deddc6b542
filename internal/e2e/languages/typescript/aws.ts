// This file makes the calls that "pulumi package add terraform-provider" would generate for the one AWS type that the tests use.
import * as pulumi from "@pulumi/pulumi";

const version = "0.0.0";

function packageRef(): Promise<string> {
    return pulumi.runtime.registerPackage({
        baseProviderName: "terraform-provider",
        baseProviderVersion: "1.0.0",
        baseProviderDownloadUrl: "",
        packageName: "aws",
        packageVersion: version,
        base64Parameter: new pulumi.Config().require("awsPackage"),
    });
}

export class Provider extends pulumi.ProviderResource {
    constructor(name: string) {
        super("aws", name, new pulumi.Config().requireObject<pulumi.Inputs>("awsSettings"), { version }, false, packageRef());
    }
}

export class Parameter extends pulumi.CustomResource {
    declare readonly name: pulumi.Output<string>;

    constructor(name: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
        super("aws:index/ssmParameter:SsmParameter", name, args, opts, false, packageRef());
    }
}
