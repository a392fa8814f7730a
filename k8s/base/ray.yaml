# A head that runs drivers only, and workers that come and go with the work.
# KubeRay adds the `ray start` commands, their probes, the token and the autoscaler's container.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: typolearn
spec:
  rayVersion: 2.60.0
  authOptions: {mode: token}
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 300
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {cpu: 500m, memory: 1Gi}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams: {num-cpus: "0", num-gpus: "0"}
    template:
      metadata:
        labels: {app: ray}
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
      spec:
        enableServiceLinks: false
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          seccompProfile: {type: RuntimeDefault}
        containers:
          - name: ray
            image: typolearn
            envFrom:
              - configMapRef: {name: settings}
              - secretRef: {name: storage}
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
            # 4 GiB, and 0.75 for each run in progress that has several workers: here, 16 at most.
            resources:
              requests: {cpu: "4", memory: 16Gi}
              limits: {cpu: "4", memory: 16Gi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
  workerGroupSpecs:
    - groupName: cpu
      replicas: 1
      minReplicas: 1 # a job prepares its corpus before it asks for more
      maxReplicas: 2
      rayStartParams: {}
      template:
        metadata:
          labels: {app: ray}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ray
              image: typolearn
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: storage}
              resources:
                requests: {cpu: "8", memory: 24Gi}
                limits: {cpu: "8", memory: 24Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
