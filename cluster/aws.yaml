# Ray's launcher on AWS: a head, and spot GPUs while there is work. See docs/cloud.md.
# Fill in the two values marked YOURS, then: ray up cluster/aws.yaml
cluster_name: typolearn
max_workers: 17
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false # a stopped node's disk is still paid for

auth:
  ssh_user: ubuntu

docker:
  image: typolearn:0.1.0 # YOURS: where you pushed the image of cluster/Dockerfile
  container_name: typolearn
  run_options: [--ulimit nofile=65536:65536, --env RAY_AUTH_MODE=token]

file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}
    node_config:
      <<: &machine
        # Ray's default image has a driver for CUDA 11, which is too old for torch.
        ImageId: ami-00000000000000000 # YOURS: Ubuntu with Docker and NVIDIA's driver and toolkit
        BlockDeviceMappings:
          - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}}
        MetadataOptions: {HttpTokens: required}
      InstanceType: m6i.2xlarge # docs/clusters.md says what memory it needs
      IamInstanceProfile: {Name: typolearn-head}
  cpu:
    min_workers: 1 # a job prepares its corpus before it asks for more
    max_workers: 1
    resources: {CPU: 8}
    node_config:
      <<: *machine
      InstanceType: m6i.2xlarge
      IamInstanceProfile: {Name: typolearn-worker}
  gpu:
    min_workers: 0
    max_workers: 16
    resources: {CPU: 8, GPU: 1}
    node_config:
      <<: *machine
      InstanceType: g5.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: typolearn-worker}

# The image has everything. Left out, these would install another Ray over it.
setup_commands: []
head_setup_commands: []

# `ray stop` sees only the node's container. The dashboard stays on loopback, behind SSH.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
