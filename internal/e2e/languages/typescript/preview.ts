// This previews a program of cases.ts inline, and prints the milliseconds that took and the program's exports, as JSON.
import "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import "@pulumi/readafter";

async function main() {
    let exports: unknown;
    const program = async () => {
        const declared = (await import("./cases.js")).default;
        pulumi.output(declared).apply(values => exports = values);
        return declared;
    };
    const stack = await LocalWorkspace.selectStack({ projectName: "app", stackName: "dev", program }, { workDir: "." });
    const start = Date.now();
    await stack.preview();
    console.log(JSON.stringify({ milliseconds: Date.now() - start, exports }));
}

void main();
