// This deploys the manual's program as an inline program of the Automation API, and prints its address.
import { LocalWorkspace } from "@pulumi/pulumi/automation";

async function main() {
    const program = async () => ({ address: (await import("./index.js")).address });
    const stack = await LocalWorkspace.selectStack({ projectName: "app", stackName: "dev", program }, { workDir: "." });
    console.log((await stack.up()).outputs.address.value);
}

void main();
