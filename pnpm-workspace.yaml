packages:
  - packages/*
  - apps/*
  - tools/*

allowBuilds:
  cpu-features: false
  esbuild: false
  pnpm: true
  ssh2: false
