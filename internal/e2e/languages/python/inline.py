"""Deploys the manual's program as an inline program of the Automation API, and prints its address."""

import runpy
import sys

from pulumi import automation

stack = automation.select_stack(
    "dev",
    project_name="app",
    program=lambda: runpy.run_path(sys.argv[1], run_name="__main__"),
    opts=automation.LocalWorkspaceOptions(work_dir="."),
)
print(stack.up().outputs["address"].value)
