//go:build fixture

package libraries

import (
	"context"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

//loopcheck:callback
func kubernetes(ctx context.Context, client core.CoreV1Interface, untyped dynamic.ResourceInterface, server discovery.DiscoveryInterface, cached listers.PodLister, raw rest.Interface) {
	pods := client.Pods("")
	pods.Get(ctx, "", meta.GetOptions{}) // want network
	logs := pods.GetLogs("", nil)
	logs.Stream(ctx)                      // want network
	untyped.List(ctx, meta.ListOptions{}) // want network
	server.ServerVersion()                // want network
	cached.Pods("").Get("")
	request := raw.Get().Resource("pods")
	request.Do(ctx) // want network
	wait.Jitter(time.Second, 1)
	wait.PollUntilContextCancel(ctx, time.Second, true, nil) // want sleep
	retry.RetryOnConflict(retry.DefaultRetry, nil)           // want sleep
}
