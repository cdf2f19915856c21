# A worker for the gpu pool. It starts one Job for each stage, from gpu-job-template.json.
# The Secret `obverse` holds the workers' variables; see docs/operations.md.
apiVersion: v1
kind: ServiceAccount
metadata: {name: obverse-worker}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: obverse-worker}
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [""]
    resources: [events, pods, pods/log, pods/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: obverse-worker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: obverse-worker}
subjects:
  - {kind: ServiceAccount, name: obverse-worker}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: obverse-worker}
spec:
  replicas: 1
  selector:
    matchLabels: {app: obverse-worker}
  template:
    metadata:
      labels: {app: obverse-worker}
    spec:
      serviceAccountName: obverse-worker
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      containers:
        - name: worker
          image: obverse:0.3.0-cpu
          # --limit is the number of Jobs at once. Set it to the number of GPUs that they may take.
          command: [prefect, worker, start, --type, kubernetes, --pool, gpu, --limit, "4", --with-healthcheck]
          env:
            - {name: PREFECT_INTEGRATIONS_KUBERNETES_OBSERVER_NAMESPACES, value: obverse}
            # Without this the worker reads kube-system to tell its cluster from others.
            - {name: PREFECT_KUBERNETES_CLUSTER_UID, value: obverse}
            # Jobs then refer to the Secret. Without these, each holds Prefect's password in plain text.
            - {name: PREFECT_INTEGRATIONS_KUBERNETES_WORKER_API_AUTH_STRING_SECRET_NAME, value: obverse}
            - {name: PREFECT_INTEGRATIONS_KUBERNETES_WORKER_API_AUTH_STRING_SECRET_KEY, value: PREFECT_API_AUTH_STRING}
          envFrom:
            - secretRef: {name: obverse}
          livenessProbe:
            httpGet: {path: /health, port: 8080}
            initialDelaySeconds: 60
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false}
