from bench import commands, scale
from bench.scale import cluster, local

commands.run(
    scale.__doc__,
    local.threads,
    local.documents,
    local.million,
    local.stream_memory,
    local.stream_themes,
    local.stream_bytes,
    cluster.cluster,
    cluster.agreement,
    cluster.workers,
    cluster.averaging,
    cluster.traffic,
    cluster.theme_traffic,
)
