# Made by `pnpm generate`. Do not edit.
apiVersion: v2
name: hostwright
description: A GitOps reconciler for servers and the Kubernetes Nodes on them
version: 0.0.0
appVersion: 0.0.0
