//go:build fixture

package informer

import (
	"context"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func watch(informer cache.SharedIndexInformer, queue workqueue.TypedRateLimitingInterface[string]) {
	informer.SetTransform(func(any) (any, error) { return slow.Pair[any, error]() })                                   // want sleep "keep transforms and indexers pure"
	informer.AddIndexers(cache.Indexers{"owner": func(any) ([]string, error) { return slow.Pair[[]string, error]() }}) // want sleep
	informer.SetWatchErrorHandler(func(*cache.Reflector, error) { slow.Nap() })                                        // configured sleep
	informer.SetWatchErrorHandlerWithContext(func(context.Context, *cache.Reflector, error) { slow.Nap() })            // configured sleep

	informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			key, _ := cache.MetaNamespaceKeyFunc(obj)
			informer.GetStore().GetByKey(key)
			queue.Add(key)
			queue.AddRateLimited(key)
			queue.Get()                                     // configured wait "workqueue"
			cache.WaitForCacheSync(nil, informer.HasSynced) // configured wait
		},
		UpdateFunc: func(_, _ any) { slow.Nap() }, // configured sleep
		DeleteFunc: func(any) { slow.Nap() },      // configured sleep
	})
	informer.AddEventHandler(cache.FilteringResourceEventHandler{
		FilterFunc: func(any) bool { return slow.Get[bool]() },                                       // configured sleep
		Handler:    cache.ResourceEventHandlerDetailedFuncs{AddFunc: func(any, bool) { slow.Nap() }}, // configured sleep
	})
}

type handler struct{}

func (handler) OnAdd(any, bool)   { slow.Nap() } // configured sleep
func (handler) OnUpdate(_, _ any) { slow.Nap() } // configured sleep
func (handler) OnDelete(any)      { go slow.Nap() }
