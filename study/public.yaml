# Another author's measurements of TrustGraph, cited. Nothing here was measured by memcurve.
source: gnai-creator/persistent-memory-scaling-benchmark
file: manifests/tg2-scaling-points.json
version: 2.8.12
containers: 21
points:
  - {events: 100, runs: 3, disk_growth_bytes: 2140000, ram_peak_bytes: 4470000000, lookup_ms: 41.2, events_per_s: 11.6}
  - {events: 1000, runs: 3, disk_growth_bytes: 19620000, ram_peak_bytes: 4550000000, lookup_ms: 41.2, events_per_s: 82.7}
  - {events: 10000, runs: 3, disk_growth_bytes: 183100000, ram_peak_bytes: 4720000000, lookup_ms: 42.1, events_per_s: 194.9}
  - {events: 100000, runs: 1, disk_growth_bytes: 1805000000, ram_peak_bytes: 4810000000, lookup_ms: 42.1, events_per_s: 232.6}
