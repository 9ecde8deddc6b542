"""Stands in for the script with which Pulumi's Python language plugin starts a program.

Usage: run.py PROGRAM MONITOR ENGINE, with the rest in the variables that the plugin sets too.
"""

import asyncio
import os
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor

import pulumi

program, monitor, engine = sys.argv[1:]
parallel = int(os.environ["PULUMI_PARALLEL"])

loop = asyncio.new_event_loop()
asyncio.set_event_loop(loop)
loop.set_default_executor(ThreadPoolExecutor(max_workers=4 * parallel))
pulumi.runtime.configure(
    pulumi.runtime.Settings(
        project=os.environ["PULUMI_PROJECT"],
        stack=os.environ["PULUMI_STACK"],
        monitor=monitor,
        engine=engine,
        parallel=parallel,
        dry_run=os.environ["PULUMI_DRY_RUN"] == "true",
        organization="organization",
    )
)
loop.run_until_complete(pulumi.runtime.run_in_stack(lambda: runpy.run_path(program, run_name="__main__")))
