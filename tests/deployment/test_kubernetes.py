"""The manifests, before a real API server and against what its schemas cannot know."""

import json
import os
import secrets
import subprocess
import time
import tomllib

import pytest
from ruamel.yaml import YAML

OVERLAYS = ["overlays/cpu", "overlays/gpu"]
STRICT = ["--validate=strict", "--warnings-as-errors"]


@pytest.fixture(scope="module")
def kubectl(program, servers, data, built):
    folder, token = servers.folder, secrets.token_hex(16)
    etcd, peer, api = (servers.port() for _ in range(3))
    etcd, peer = f"http://127.0.0.1:{etcd}", f"http://127.0.0.1:{peer}"
    command = [program("etcd"), "--data-dir=etcd", f"--initial-cluster=default={peer}"]
    command += [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"]
    command += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
    servers.start("etcd", command, lambda: True)
    subprocess.run([program("openssl"), "genrsa", "-out", folder / "key"], check=True)
    (folder / "tokens").write_text(f"{token},test,1,system:masters\n")

    def run(*arguments, given=None):
        command = [program("kubectl"), f"--server=https://127.0.0.1:{api}", f"--token={token}"]
        command += [
            f"--certificate-authority={folder}/apiserver.crt",
            f"--cache-dir={folder}/cache",
        ]
        return subprocess.run(
            [*command, f"--kubeconfig={os.devnull}", *arguments],
            input=given and json.dumps(given),
            capture_output=True,
            text=True,
            timeout=120,
        )

    command = [program("kube-apiserver"), f"--etcd-servers={etcd}", f"--secure-port={api}"]
    command += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--cert-dir=."]
    command += ["--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"]
    command += ["--token-auth-file=tokens", "--service-account-issuer=test"]
    command += ["--service-account-key-file=key", "--service-account-signing-key-file=key"]
    servers.start("api", command, lambda: run("get", "--raw=/readyz").returncode == 0)

    succeeds(run("apply", "--server-side", "-f", data("kuberay-crds")))
    for _ in range(60):
        if run("get", "rayclusters,rayjobs").returncode == 0:
            break
        time.sleep(1)
    succeeds(run("apply", "-f-", given=built("base")["Namespace", "typolearn"]))
    succeeds(run("create", "serviceaccount", "default", "--namespace=typolearn"))
    return run


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def pods(objects):
    """Every pod that these objects lead to, with the container that KubeRay adds to the head."""
    for (kind, name), each in objects.items():
        spec = each.get("spec")
        if kind in ("Deployment", "StatefulSet"):
            claims = [claim["metadata"]["name"] for claim in spec.get("volumeClaimTemplates", [])]
            volumes = [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims]
            yield name, with_spec(spec["template"], volumes=volumes)
        elif kind == "RayJob":
            yield "submitter", spec["submitterPodTemplate"]
        elif kind == "RayCluster":
            head = spec["headGroupSpec"]["template"]
            (ray,) = head["spec"]["containers"]
            added = {
                key: spec["autoscalerOptions"][key] for key in ("resources", "securityContext")
            }
            autoscaler = {"name": "autoscaler", "image": ray["image"], **added}
            yield "head", with_spec(head, containers=[ray, autoscaler])
            for group in spec["workerGroupSpecs"]:
                yield group["groupName"], group["template"]


def with_spec(template, **changes):
    return template | {"spec": template["spec"] | changes}


def as_pod(name, template):
    metadata = template["metadata"] | {"name": name, "namespace": "typolearn"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def containers(objects):
    return [each for _, pod in pods(objects) for each in pod["spec"]["containers"]]


@pytest.fixture(params=OVERLAYS)
def objects(request, built):
    return built(request.param) | built("job")


@pytest.mark.slow
@pytest.mark.parametrize("folder", [*OVERLAYS, "job"])
def test_the_api_server_accepts_it_and_admits_its_pods_as_restricted(kubectl, built, root, folder):
    applied = succeeds(kubectl("apply", *STRICT, "--kustomize", root / "k8s" / folder))
    assert len(applied.splitlines()) == len(built(folder))
    items = [as_pod(*pod) for pod in pods(built(folder))]
    listed = {"apiVersion": "v1", "kind": "List", "items": items}
    created = succeeds(kubectl("create", *STRICT, "--dry-run=server", "-f-", given=listed))
    assert len(created.splitlines()) == len(items) > 0


@pytest.mark.slow
def test_the_api_server_does_refuse_a_misspelt_field_and_a_root_pod(kubectl, built):
    cluster = built("base")["RayCluster", "typolearn"]
    misspelt = with_spec(cluster, authOption={"mode": "token"})
    refused = kubectl("apply", *STRICT, "--dry-run=server", "-f-", given=misspelt)
    assert 'unknown field "spec.authOption"' in refused.stderr
    rooted = with_spec(dict(pods(built("base")))["head"], securityContext={"runAsUser": 0})
    refused = kubectl("create", "--dry-run=server", "-f-", given=as_pod("head", rooted))
    assert 'violates PodSecurity "restricted' in refused.stderr


def test_every_container_has_requests_a_memory_limit_and_a_pinned_image(objects, root):
    version = tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"]
    for container in containers(objects):
        assert {"cpu", "memory"} <= container["resources"]["requests"].keys()
        assert "memory" in container["resources"]["limits"]
        name, tag = container["image"].split(":")
        assert tag == version if name == "typolearn" else tag[0].isdigit()
    for container in containers({k: v for k, v in objects.items() if not k[0].startswith("Ray")}):
        assert {"startupProbe", "readinessProbe", "livenessProbe"} <= container.keys()


def test_secrets_are_referred_to_and_the_manual_makes_them(objects, root):
    manual = (root / "docs" / "kubernetes.md").read_text()
    assert not [kind for kind, _ in objects if kind == "Secret"]
    plain = list(objects["ConfigMap", "settings"]["data"])
    for container in containers(objects):
        for source in container.get("envFrom", []):
            if "secretRef" in source:
                assert f"create secret generic {source['secretRef']['name']} " in manual
            else:
                assert ("ConfigMap", source["configMapRef"]["name"]) in objects
        for variable in container.get("env", []):
            if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
                assert f"create secret generic {secret['name']} " in manual
                assert f"\n{secret['key']}=" in manual
            else:
                plain.append(variable["name"])
    assert not [n for n in plain if any(w in n for w in ("PASSWORD", "KEY", "SECRET", "TOKEN"))]


def test_nothing_is_exposed_and_each_service_finds_its_port(objects):
    inner = {"Namespace", "ConfigMap", "Service", "Deployment", "StatefulSet", "NetworkPolicy"}
    assert {kind for kind, _ in objects} == inner | {"RayCluster", "RayJob"}
    head = objects["RayCluster", "typolearn"]["spec"]["headGroupSpec"]
    assert head["serviceType"] == "ClusterIP" and not head.get("enableIngress")
    for (kind, name), service in objects.items():
        if kind == "Service":
            assert service["spec"].keys() == {"selector", "ports"}
            pod = dict(pods(objects))[name]
            assert service["spec"]["selector"] == pod["metadata"]["labels"]
            (outer,), (port,) = service["spec"]["ports"], pod["spec"]["containers"][0]["ports"]
            assert (outer["targetPort"], outer["port"]) == (port["name"], port["containerPort"])


def test_the_network_policies_allow_what_a_job_needs_and_no_more(objects):
    policies = [each["spec"] for (kind, _), each in objects.items() if kind == "NetworkPolicy"]
    assert {"podSelector": {}, "policyTypes": ["Ingress"]} in policies
    allowed = {
        (
            *peer["podSelector"]["matchLabels"].values(),
            policy["podSelector"]["matchLabels"]["app"],
            *tuple(port["port"] for port in rule.get("ports", [])),
        )
        for policy in policies
        for rule in policy.get("ingress", [])
        for peer in rule["from"]
    }
    assert allowed == {
        ("ray", "ray"),
        ("submitter", "ray", 8265),
        ("kuberay-operator", "ray", 8265),
        ("ray", "mlflow", 5000),
        ("ray", "storage", 8333),
        ("mlflow", "storage", 8333),
        ("mlflow", "postgres", 5432),
    }
    for name, pod in pods(objects):
        app = "ray" if name in ("head", "cpu", "gpu") else name
        assert pod["metadata"]["labels"] == {"app": app}


def test_the_job_finds_its_cluster_and_its_file(objects, root):
    job, cluster = objects["RayJob", "study"], objects["RayCluster", "typolearn"]
    assert job["metadata"]["namespace"] == cluster["metadata"]["namespace"]
    assert job["spec"]["clusterSelector"] == {"ray.io/cluster": cluster["metadata"]["name"]}
    assert cluster["spec"]["authOptions"] == {"mode": "token"}
    assert f"ray=={cluster['spec']['rayVersion']}\n" in (root / "constraints.txt").read_text()
    pod = job["spec"]["submitterPodTemplate"]["spec"]
    (volume,), (mount,) = pod["volumes"], pod["containers"][0]["volumeMounts"]
    assert mount["subPath"] in objects["ConfigMap", volume["configMap"]["name"]]["data"]
    folder = YAML(typ="safe").load(job["spec"]["runtimeEnvYAML"])["working_dir"]
    assert mount["mountPath"] == f"{folder}/{job['spec']['entrypoint'].split()[2]}"


@pytest.mark.parametrize(
    ("overlay", "expected"),
    [
        ("overlays/cpu", {"cpu": (1, 4, 8, 0)}),
        ("overlays/gpu", {"cpu": (1, 2, 8, 0), "gpu": (0, 32, 6, 1)}),
    ],
)
def test_rays_autoscaler_reads_the_cluster_as_meant(built, ray_start, overlay, expected):
    from ray.autoscaler._private.kuberay import autoscaling_config

    cluster = built(overlay)["RayCluster", "typolearn"]
    assert cluster["spec"]["enableInTreeAutoscaling"]
    assert cluster["spec"]["autoscalerOptions"]["version"] == "v2"
    config = autoscaling_config._derive_autoscaling_config_from_ray_cr(cluster)
    found = {
        name: (
            each["min_workers"],
            each["max_workers"],
            *tuple(each["resources"].get(kind, 0) for kind in ("CPU", "GPU")),
        )
        for name, each in config["available_node_types"].items()
    }
    assert found == expected | {config["head_node_type"]: (0, 0, 0, 0)}
    hosts = max(most * (gpus or cpus) for _, most, cpus, gpus in found.values())
    head = config["available_node_types"][config["head_node_type"]]
    assert head["resources"]["memory"] >= (4 + 0.75 * hosts / 2) * 2**30
    options = cluster["spec"]["headGroupSpec"]["rayStartParams"]
    assert ray_start(f"--{name}={value}" for name, value in options.items())["num_cpus"] == 0
