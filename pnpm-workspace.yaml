packages:
  - packages/*
  - apps/*
  - tools/*
  - examples/custom-provider

allowBuilds:
  cpu-features: false
  esbuild: false
  pnpm: true
  protobufjs: false
  ssh2: false
