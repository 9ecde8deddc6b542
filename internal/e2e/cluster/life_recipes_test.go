package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	coreapi "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/life"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// lifeRecipe is one entry of the life table.
type lifeRecipe struct {
	// name is one word in lower case, which starts the names of the recipe's resources.
	name string
	// heading is the recipe's in docs/recipes.md, or is empty for a snippet of another page.
	heading string
	// remote is whether the recipe has a remote component. The Kubernetes provider drops the aliases of one,
	// and its objects are then created and deleted. So such a recipe moves only with a component around it.
	remote bool
	// declare runs in the program. It declares the upstream from the site's Label and Spec, and calls the recipe.
	// The value is a string, which the program exports and gives to another resource. Either result may be nil.
	declare func(*lifeSite) (upstream pulumi.Resource, value pulumi.Input)
	// stage runs in the test, before the first up. It starts the recipe's controller, and says what the right value is.
	stage func(*lifeStage) life.Subject
}

var kubernetesRecipes = []lifeRecipe{
	{
		name: "sealed", heading: "Sealed Secrets",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			metadata := s.metadata("sealedsecrets.bitnami.com/namespace-wide", "true")
			sealed := s.custom(sealedSecrets, metadata, object{"encryptedData": object{"key": s.Given}})
			return sealed, s.exported("key", manual.SealedKey(s.ctx, sealed))
		},
		stage: func(s *lifeStage) life.Subject {
			key := s.sealingKey()
			return life.Subject{Secret: true, Want: life.Use.Password, Prepare: func(u life.Use) string {
				cmd := exec.CommandContext(s.t.Context(), "kubeseal", "--raw", "--cert", key, "--scope", "namespace-wide", "--namespace", u.Namespace)
				cmd.Stdin = strings.NewReader(u.Password())
				return string(must(cmd.Output()))
			}}
		},
	},
	{
		name: "certificate", heading: "cert-manager",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			certificate := s.certificate()
			return certificate, s.exported("crt", manual.Certificate(s.ctx, certificate))
		},
		stage: func(s *lifeStage) life.Subject {
			s.startIssuer()
			return life.Subject{Want: hostOf, Got: func(_ life.Use, exported string) string {
				chain, err := cert.ParseCertsPEM([]byte(exported))
				if err != nil {
					return exported
				}
				return strings.Join(chain[0].DNSNames, " ")
			}}
		},
	},
	{
		name: "custom", heading: "A custom resource",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			certificate := s.certificate()
			expiry := manual.Expiry(must(manual.ReadyCertificate(s.ctx, certificate)))
			return certificate, output.Apply(expiry, func(at time.Time) (string, error) { return at.Format(time.RFC3339), nil })
		},
		stage: func(s *lifeStage) life.Subject {
			s.startIssuer()
			return life.Subject{Want: func(u life.Use) (expiry string) {
				s.eventually("the certificate was issued", func() bool {
					chain, err := cert.ParseCertsPEM([]byte(secretValue(*s.fetch(secrets, u.Upstream()+"-tls"), "tls.crt")))
					if err != nil {
						return false
					}
					expiry = chain[0].NotAfter.Format(time.RFC3339)
					return slices.Contains(chain[0].DNSNames, hostOf(u))
				})
				return expiry
			}}
		},
	},
	{
		name: "operator", heading: "An operator's password",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			db := s.widget()
			return db, s.exported("password", manual.OperatorPassword(s.ctx, db))
		},
		stage: func(s *lifeStage) life.Subject {
			s.controlNew(widgets, func(db *unstructured.Unstructured) error {
				return s.write(secrets, ownedBy(db, db.GetName()+"-app"), object{"stringData": object{"password": passwordOf(db)}})
			})
			return life.Subject{Steady: true, Secret: true, Want: func(life.Use) string { return passwordOf(s.fetch(widgets, s.upstreamName())) }}
		},
	},
	{
		name: "helm", heading: "A Helm release's Secret",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			release := s.release(chart, nil, pulumi.Map{"password": s.password(), "team": s.team()})
			return release, s.exported("password", manual.HelmSecret(s.ctx, release))
		},
		stage: func(*lifeStage) life.Subject { return life.Subject{Secret: true, Want: life.Use.Password} },
	},
	{
		name: "balancer", heading: "A load balancer's address",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			svc := s.service(s.metadata(), "LoadBalancer")
			return svc, s.exported("url", manual.BalancerURL(s.ctx, svc))
		},
		stage: func(s *lifeStage) life.Subject {
			s.giveAddresses()
			return life.Subject{Steady: true, Want: func(life.Use) string { return "https://" + s.upstreamName() + ".example.com" }}
		},
	},
	{
		name: "readme", // The address of a Service in a Helm release.
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			release := s.release(ingressChart(), nil, pulumi.Map{"team": s.team()})
			return release, s.exported("address", manual.ReleaseAddress(s.ctx, release))
		},
		stage: func(s *lifeStage) life.Subject {
			s.giveAddresses()
			return life.Subject{Steady: true, Want: func(life.Use) string { return s.upstreamName() + "-controller.example.com" }}
		},
	},
	{
		name: "argo", heading: "Argo CD's first password",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			// No chart has this Secret, so a change to any object of the chart may reach it. The Label here changes none.
			argo := s.release(chart, str(s.Upstream()), pulumi.Map{"open": pulumi.Bool(true)})
			manual.AdminPassword(s.ctx, argo)
			return argo, s.exported("password", nil)
		},
		stage: func(s *lifeStage) life.Subject {
			// This object of the chart stands for an installation.
			installation := s.use.Upstream() + "-bare"
			s.controlNew(configMaps, func(obj *unstructured.Unstructured) error {
				if obj.GetName() != installation {
					return nil
				}
				return s.write(secrets, object{"name": firstPassword}, object{"stringData": object{"password": passwordOf(obj)}})
			})
			return life.Subject{
				Steady: true, Secret: true,
				Want:       func(life.Use) string { return passwordOf(s.fetch(configMaps, installation)) },
				Afterwards: func(life.Use) { s.discard(secrets, firstPassword) },
			}
		},
	},
	{
		name: "claim", heading: "A claim, by label",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			db := s.widget()
			return db, s.exported("volume", manual.Claim(s.ctx, db)).(pulumi.StringPtrOutput).Elem()
		},
		stage: func(s *lifeStage) life.Subject {
			s.controlNew(widgets, func(db *unstructured.Unstructured) error {
				name := "data-" + string(db.GetUID())
				s.later(func() error { return s.writeStatus(claims, name, object{"phase": "Bound"}) })
				return s.write(claims, object{"name": name, "labels": object{"app.kubernetes.io/instance": db.GetName()}}, object{"spec": object{
					"accessModes": []any{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": "1Gi"}}, "volumeName": "of-" + db.GetName(),
				}})
			})
			return life.Subject{Steady: true, Want: func(life.Use) string { return "of-" + s.upstreamName() }}
		},
	},
	{
		name: "selector", // The old object of a replaced upstream has the label too, until the up has passed.
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			metadata := s.metadata()
			metadata.Labels = pulumi.StringMap{"team": s.team(), "app": str("selected")}
			svc := s.service(metadata, "ClusterIP")
			live := must(read.Get(s.ctx, corev1.GetService, s.Name("live"), kube.Matching(kube.Namespace(svc), str("app=selected")), s.opts...))
			return svc, kube.Name(live)
		},
		stage: func(s *lifeStage) life.Subject {
			return life.Subject{Steady: true, Want: func(life.Use) string { return s.upstreamName() }}
		},
	},
	{
		name: "patch", heading: "A patch of what a controller makes",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			metadata := s.metadata("version", version(s.Use))
			metadata.Namespace = nil
			namespace := must(corev1.NewNamespace(s.ctx, s.Upstream(), &corev1.NamespaceArgs{Metadata: metadata}, s.opts...))
			return must(namespace, manual.Patch(s.ctx, namespace)), nil
		},
		stage: func(s *lifeStage) life.Subject {
			return life.Subject{
				Steady: true,
				Want:   func(life.Use) string { return s.upstreamName() + " [map[name:registry]]" },
				Got: func(life.Use, string) string {
					return fmt.Sprint(s.upstreamName(), " ", fetchIn(s.upstreamName(), accounts, "default").Object["imagePullSecrets"])
				},
			}
		},
	},
	{
		name: "nodes", heading: "The nodes' addresses",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			pool := s.widget()
			labels := pulumi.Sprintf("pool=%s-%s", s.Namespace, output.Field[string](pool, "spec.version"))
			addresses := manual.NodeAddresses(s.ctx, labels, s.with(read.ChangesWith(pool, "spec"))...)
			return pool, output.Apply(addresses, func(all []string) (string, error) { return strings.Join(all, " "), nil })
		},
		stage: func(s *lifeStage) life.Subject {
			address := func(u life.Use) string { return fmt.Sprint("192.0.2.", u.Spec+1) }
			return life.Subject{Want: address, Prepare: func(u life.Use) string {
				pool := u.Namespace + "-" + version(u)
				s.apply(nodes, object{"name": pool, "labels": object{"pool": pool}}, nil)
				s.setStatus(nodes, pool, object{"addresses": []any{object{"type": "InternalIP", "address": address(u)}}})
				return ""
			}}
		},
	},
	{
		name: "token", heading: "A service account's token",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			cluster := s.cluster
			if cluster == nil {
				cluster = must(k8s.NewProvider(s.ctx, s.Name("cluster"), settingsFor(s.ctx, s.provider), s.opts...))
			}
			request := s.tokenRequest(pulumi.Provider(cluster))
			return request, kube.SecretValue(must(manual.Token(s.ctx, request, cluster)).Data, "token")
		},
		stage: func(s *lifeStage) life.Subject {
			s.applyIn(s.use.Namespace, accounts, object{"name": s.use.Name("account")}, nil)
			return life.Subject{Steady: true, Secret: true, Want: func(life.Use) string { return secretValue(*s.fetch(secrets, s.upstreamName()), "token") }}
		},
	},
	{
		name: "robot", heading: "A token for a second provider",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			request := s.tokenRequest()
			robot := must(manual.SecondProvider(s.ctx, request, s.Given))
			must(corev1.NewConfigMap(s.ctx, s.Name("made"), &corev1.ConfigMapArgs{
				Metadata: metav1.ObjectMetaArgs{Name: str(s.Name("made")), Namespace: str(s.Namespace)},
			}, s.with(pulumi.Provider(robot))...))
			return request, output.Field[string](robot, "kubeconfig")
		},
		stage: func(s *lifeStage) life.Subject {
			account := s.use.Name("account")
			s.applyIn(s.use.Namespace, accounts, object{"name": account}, nil)
			s.applyIn(s.use.Namespace, roleBindings, object{"name": account}, object{
				"roleRef":  object{"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
				"subjects": []any{object{"kind": "ServiceAccount", "name": account, "namespace": s.use.Namespace}},
			})
			return life.Subject{
				Steady: true, Secret: true, Unforeseen: "made",
				Prepare: func(life.Use) string { return s.as(kubernetes.Admin).Clusters[kubernetes.Name].Server },
				Want:    func(life.Use) string { return secretValue(*s.fetch(secrets, s.upstreamName()), "token") },
				Got: func(_ life.Use, kubeconfig string) string {
					_, token, _ := strings.Cut(kubeconfig, `"token": "`)
					return strings.TrimSuffix(token, `"}}]}`)
				},
			}
		},
	},
	{
		name: "pods", heading: "All the Pods of a label",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			labels := pulumi.StringMap{"app": str("web")}
			// With skipAwait the provider would not wait for the old Deployment to go, and its successor has the same name.
			metadata := s.namedMetadata()
			metadata.Annotations = pulumi.StringMap{"pulumi.com/waitFor": str("jsonpath={.metadata.uid}")}
			web := must(appsv1.NewDeployment(s.ctx, s.Upstream(), &appsv1.DeploymentArgs{Metadata: metadata, Spec: appsv1.DeploymentSpecArgs{
				// The recipe waits for no rollout, so this Spec starts none.
				Replicas: pulumi.Int(3), RevisionHistoryLimit: pulumi.Int(10 + s.Spec), Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
				Template: corev1.PodTemplateSpecArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}, Spec: corev1.PodSpecArgs{
					Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: str("web"), Image: str("web")}},
				}},
			}}, s.with(pulumi.DeleteBeforeReplace(true))...))
			return web, output.Apply(manual.ReadyPods(s.ctx, kube.Namespace(web)), func(all []coreapi.Pod) (names string, err error) {
				for _, pod := range all {
					names += pod.Name + " "
				}
				return names, nil
			})
		},
		stage: func(s *lifeStage) life.Subject {
			s.eventually("the namespace had its account", func() bool { return s.fetch(accounts, "default").GetName() != "" })
			require.NoError(s.t, s.write(pods, object{"name": "evicted", "labels": object{"app": "web"}},
				object{"spec": object{"containers": []any{object{"name": "web", "image": "web"}}}}))
			require.NoError(s.t, s.writeStatus(pods, "evicted", object{"phase": "Failed", "reason": "Evicted"}))
			s.controlNew(pods, func(pod *unstructured.Unstructured) error { return s.writeStatus(pods, pod.GetName(), runningPod()) })
			return life.Subject{Steady: true, Want: func(life.Use) (names string) {
				for _, pod := range s.own(pods) {
					names += pod.GetName() + " "
				}
				return names
			}}
		},
	},
	{
		name: "job", heading: "A Job's result",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			job := must(batchv1.NewJob(s.ctx, s.Upstream(), &batchv1.JobArgs{Metadata: s.metadata(), Spec: batchv1.JobSpecArgs{
				Template: corev1.PodTemplateSpecArgs{
					Metadata: metav1.ObjectMetaArgs{Labels: pulumi.StringMap{"schema": str(version(s.Use))}},
					Spec: corev1.PodSpecArgs{RestartPolicy: str("Never"), Containers: corev1.ContainerArray{corev1.ContainerArgs{
						Name: str("main"), Image: str("migrate"), Env: corev1.EnvVarArray{corev1.EnvVarArgs{Name: str("PASSWORD"), Value: s.password()}},
					}}},
				},
			}}, s.opts...))
			return job, manual.JobResult(s.ctx, job)
		},
		stage: func(s *lifeStage) life.Subject {
			s.controlNew(pods, func(pod *unstructured.Unstructured) error {
				return s.writeStatus(pods, pod.GetName(), object{"phase": "Succeeded", "containerStatuses": []any{object{"name": "main", "state": object{
					"terminated": object{"exitCode": int64(0), "message": "schema " + pod.GetLabels()["schema"], "finishedAt": "2020-01-01T00:00:00Z"},
				}}}})
			})
			return life.Subject{Want: func(u life.Use) string { return "schema " + version(u) }, Afterwards: func(life.Use) {
				for _, pod := range s.own(pods) {
					s.discard(pods, pod.GetName())
				}
			}}
		},
	},
	{
		name: "chart", heading: "A whole Chart ready", remote: true,
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			app := must(helmv4.NewChart(s.ctx, s.Upstream(), &helmv4.ChartArgs{
				Chart: str(must(filepath.Abs("testdata/app"))), Namespace: str(s.Namespace),
				SkipAwait: pulumi.Bool(true), // The provider's own wait for a Service may store the object from before its update.
				Values:    pulumi.Map{"team": s.team(), "version": str(version(s.Use)), "settings": pulumi.Sprintf("life%d", s.Life)},
			}, s.opts...))
			live := must(manual.ReadyChart(s.ctx, app, str(s.Namespace+"/"+s.Upstream())))
			return app, pulumi.Sprintf("%s %s", kube.Address(live), live.Metadata.Annotations().MapIndex(str("serves")))
		},
		stage: func(s *lifeStage) life.Subject {
			// The operator marks the Service before it reports that the Widget is ready, so a read that does not wait shows.
			s.control(widgets, func(widget *unstructured.Unstructured) error {
				mark := fmt.Appendf(nil, `{"metadata": {"annotations": {"serves": %q}}}`, stringAt(widget, "spec", "version"))
				s.eventually("the chart had its Service", func() bool {
					_, err := services.in(s.use.Namespace).Patch(context.Background(), widget.GetName(), types.MergePatchType, mark, apimeta.PatchOptions{})
					return err == nil
				})
				return s.writeStatus(widgets, widget.GetName(), condition("Ready", "True", "", int(widget.GetGeneration())))
			})
			return life.Subject{Want: func(u life.Use) string { return hostOf(u) + " " + version(u) }}
		},
	},
	{
		name: "gone", heading: "A namespace gone before its successor",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			remover := s.widget()
			old := pulumi.Sprintf("%s-%s", s.Namespace, output.Field[string](remover, "spec.version"))
			return remover, pulumi.Sprintf("%t", s.exported("gone", manual.Successor(s.ctx, old)))
		},
		stage: func(s *lifeStage) life.Subject {
			old := func(u life.Use) string { return u.Namespace + "-" + version(u) }
			s.control(widgets, func(remover *unstructured.Unstructured) error {
				return removeNamespace(s.use.Namespace + "-" + stringAt(remover, "spec", "version"))
			})
			return life.Subject{
				Steady: true,
				Prepare: func(u life.Use) string {
					s.apply(namespaces, object{"name": old(u)}, nil)
					return ""
				},
				Want: func(u life.Use) string { return fmt.Sprint(s.fetch(namespaces, old(u)).GetName() == "") },
			}
		},
	},
	{
		name: "manifests", heading: "Manifests of a kind that an operator installs", remote: true,
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			operator, gadgets := s.widget(), gadgetsOf(s.Use)
			text := fmt.Sprintf("apiVersion: %s\nkind: Gadget\nmetadata: {name: first, namespace: %s}\n", gadgets.apiVersion, s.Namespace)
			return must(operator, manual.OperatorsManifests(s.ctx, operator, gadgets.resource().GroupResource().String(), text, settingsFor(s.ctx, s.provider))), nil
		},
		stage: func(s *lifeStage) life.Subject {
			gadgets := gadgetsOf(s.use)
			s.controlNew(widgets, func(*unstructured.Unstructured) error {
				s.serve(gadgets)
				return nil
			})
			return life.Subject{
				Steady: true, Unforeseen: "manifests",
				Want: func(life.Use) string { return "first" },
				Got:  func(life.Use, string) string { return s.fetch(gadgets, "first").GetName() },
			}
		},
	},
	{
		name: "echo", heading: "A controller that echoes a request",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			db := s.custom(widgets, s.metadata("reconcile.fluxcd.io/requestedAt", version(s.Use)), object{"version": version(s.Use)})
			return db, s.exported("password", manual.Echoed(s.ctx, db, read.WithState(apiextensions.GetCustomResource, widgets.state())))
		},
		stage: func(s *lifeStage) life.Subject {
			s.control(widgets, func(db *unstructured.Unstructured) error {
				request := stringAt(db, "spec", "version")
				if err := s.write(secrets, ownedBy(db, db.GetName()+"-app"), object{"stringData": object{"password": passwordOf(db) + request}}); err != nil {
					return err
				}
				status := condition("Ready", "True", "", int(db.GetGeneration()))
				status["lastHandledReconcileAt"] = request
				return s.writeStatus(widgets, db.GetName(), status)
			})
			return life.Subject{Secret: true, Want: func(u life.Use) string { return passwordOf(s.fetch(widgets, s.upstreamName())) + version(u) }}
		},
	},
	{
		name: "young", heading: "A new cluster",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			made := s.widget()
			kubeconfig := kube.Name(made).ApplyT(func(string) string { return s.Given }).(pulumi.StringOutput)
			cluster := must(manual.NewCluster(s.ctx, kubeconfig))
			live := getCustom(s.ctx, widgets, s.Name("live"), kube.ID(made), s.with(pulumi.Provider(cluster))...)
			return made, output.Field[string](live, "spec.version")
		},
		stage: func(s *lifeStage) life.Subject {
			// Each life of a cluster has an address of its own.
			return life.Subject{Unforeseen: "cluster", Want: version, Prepare: func(u life.Use) string {
				path, config := filepath.Join(s.Dir, fmt.Sprint(u.Name("kubeconfig"), u.Life)), s.as(kubernetes.Admin)
				if _, missing := os.Stat(path); missing != nil {
					s.t.Cleanup(must(server.Proxy(config, nil)).Close)
					require.NoError(s.t, clientcmd.WriteToFile(*config, path))
				}
				return path
			}}
		},
	},
	{
		name: "webhook", heading: "A webhook that starts late",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			operator := s.widget()
			admits := manual.Webhook(s.ctx, operator, str(s.Namespace), limitRanges.resource(), trialOf(limitRanges))
			must(corev1.NewLimitRange(s.ctx, s.Name("guarded"), &corev1.LimitRangeArgs{
				Metadata: metav1.ObjectMetaArgs{Name: str("guarded"), Namespace: str(s.Namespace)},
			}, s.with(deps.On(admits))...))
			return operator, nil
		},
		stage: func(s *lifeStage) life.Subject {
			var isUp atomic.Bool
			// The webhook comes with the operator, so until then it refuses nothing.
			s.guardWith(s.use.Namespace, limitRanges, func() bool { return isUp.Load() || len(s.own(widgets)) == 0 })
			s.controlNew(widgets, func(*unstructured.Unstructured) error {
				isUp.Store(true)
				return nil
			})
			return life.Subject{
				Steady: true,
				Want:   func(life.Use) string { return "guarded" },
				Got:    func(life.Use, string) string { return s.fetch(limitRanges, "guarded").GetName() },
			}
		},
	},
	{
		name: "find", // A password that read.Find reuses. It has no upstream.
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			return nil, must(manual.KeepPassword(s.ctx, str(s.Given+"/"+s.Name("db")), s.password()))
		},
		stage: func(s *lifeStage) life.Subject {
			return life.Subject{
				Steady: true, Secret: true,
				Prepare: func(life.Use) string { return s.ns },
				Want:    func(life.Use) string { return s.use.Password() },
			}
		},
	},
}

// limitRanges is a kind that no other recipe makes, so a webhook before it holds up none of them.
var limitRanges = kind{"v1", "LimitRange", false}

// hostOf is a name that changes with the Spec.
func hostOf(u life.Use) string { return version(u) + ".example.com" }

// passwordOf is a secret that a controller makes up for one life of an object.
func passwordOf(obj *unstructured.Unstructured) string {
	return strings.ReplaceAll(string(obj.GetUID()), "-", "x")
}

// gadgetsOf is a kind that only the operator of one use installs.
func gadgetsOf(u life.Use) kind { return kind{u.Namespace + ".example.com/v1", "Gadget", false} }

// certificate declares an upstream whose host and lifetime change with the Spec.
func (s *lifeSite) certificate() pulumi.Resource {
	return s.custom(certificates, s.namedMetadata(), object{
		"secretName": s.Upstream() + "-tls", "dnsNames": []any{hostOf(s.Use)}, "duration": fmt.Sprint(100+s.Spec, "h"),
		"privateKey": object{"algorithm": "ECDSA"}, "issuerRef": object{"name": "self"},
	})
}

func (s *lifeStage) startIssuer() {
	s.withCertManager().applyIn(s.use.Namespace, issuers, object{"name": "self"}, object{"spec": object{"selfSigned": object{}}})
}

// service declares an upstream whose port changes with the Spec.
func (s *lifeSite) service(metadata metav1.ObjectMetaArgs, sort string) pulumi.Resource {
	port := corev1.ServicePortArgs{Port: pulumi.Int(443), TargetPort: pulumi.Int(8000 + s.Spec)}
	return must(corev1.NewService(s.ctx, s.Upstream(), &corev1.ServiceArgs{
		Metadata: metadata, Spec: corev1.ServiceSpecArgs{Type: str(sort), Ports: corev1.ServicePortArray{port}},
	}, s.opts...))
}

// giveAddresses plays a cloud's controller, which gives each Service a host that is named after it.
func (s *lifeStage) giveAddresses() {
	s.controlNew(services, func(svc *unstructured.Unstructured) error {
		return s.writeStatus(services, svc.GetName(), object{"loadBalancer": object{"ingress": []any{object{"hostname": svc.GetName() + ".example.com"}}}})
	})
}

// tokenRequest declares an upstream that asks Kubernetes for the token of the use's account.
func (s *lifeSite) tokenRequest(opts ...pulumi.ResourceOption) pulumi.Resource {
	return must(corev1.NewSecret(s.ctx, s.Upstream(), &corev1.SecretArgs{
		Type:     str("kubernetes.io/service-account-token"),
		Metadata: s.metadata("kubernetes.io/service-account.name", s.Name("account"), "version", version(s.Use)),
	}, s.with(opts...)...))
}

// removeNamespace deletes an empty namespace at once. Kubernetes' own controller would take five seconds.
func removeNamespace(name string) error {
	all, ctx := namespaces.in(""), context.Background()
	if err := all.Delete(ctx, name, apimeta.DeleteOptions{}); err != nil {
		return err
	}
	namespace := fetchIn("", namespaces, name)
	unstructured.RemoveNestedField(namespace.Object, "spec", "finalizers")
	namespace.SetResourceVersion("")
	_, err := all.Update(ctx, namespace, apimeta.UpdateOptions{}, "finalize")
	return err
}
