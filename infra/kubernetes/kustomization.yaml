apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: obverse
resources: [namespace.yaml, worker.yaml]
