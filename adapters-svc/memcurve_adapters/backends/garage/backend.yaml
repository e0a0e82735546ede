name: garage
summary: One node of Garage, an S3 store, with no layout or key yet. Its admin token is the cell's password.
programs: [micromamba]
ports: {s3: 3900, rpc: 3901, admin: 3903}
# Small objects lie in its metadata.
role: payload
