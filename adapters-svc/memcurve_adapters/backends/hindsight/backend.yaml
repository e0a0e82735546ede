name: hindsight
summary: Hindsight's API server with its worker, and no local model.
ports: {api: 8888}
after: [postgres]
