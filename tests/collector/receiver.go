// The Collector's OTLP receiver at the address in its argument. It prints a line of JSON for each
// sample that it has decoded, with every index looked up.
package main

import (
	"context"
	"encoding/json"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configgrpc"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/consumer/xconsumer"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/collector/receiver/xreceiver"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func printProfile(tables pprofile.ProfilesDictionary, resource map[string]any, profile pprofile.Profile) {
	text := func(index int32) string { return tables.StringTable().At(int(index)) }
	for _, sample := range profile.Samples().All() {
		var functions []string
		for _, location := range tables.StackTable().At(int(sample.StackIndex())).LocationIndices().All() {
			for _, line := range tables.LocationTable().At(int(location)).Lines().All() {
				functions = append(functions, text(tables.FunctionTable().At(int(line.FunctionIndex())).NameStrindex()))
			}
		}
		must(json.NewEncoder(os.Stdout).Encode(map[string]any{
			"resource": resource, "type": text(profile.SampleType().TypeStrindex()),
			"profile":    pprofile.FromAttributeIndices(tables.AttributeTable(), profile, tables).AsRaw(),
			"attributes": pprofile.FromAttributeIndices(tables.AttributeTable(), sample, tables).AsRaw(),
			"functions":  functions, "value": sample.Values().At(0)}))
	}
}

func printAll(_ context.Context, all pprofile.Profiles) error {
	for _, resource := range all.ResourceProfiles().All() {
		for _, scope := range resource.ScopeProfiles().All() {
			for _, profile := range scope.Profiles().All() {
				printProfile(all.Dictionary(), resource.Resource().Attributes().AsRaw(), profile)
			}
		}
	}
	return nil
}

func main() {
	factory := otlpreceiver.NewFactory().(xreceiver.Factory)
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	config.GRPC = configoptional.None[configgrpc.ServerConfig]()
	config.HTTP.GetOrInsertDefault().ServerConfig.Endpoint = os.Args[1]
	consumer, err := xconsumer.NewProfiles(printAll)
	must(err)
	receiver, err := factory.CreateProfiles(context.Background(), receivertest.NewNopSettings(factory.Type()), config, consumer)
	must(err)
	must(receiver.Start(context.Background(), componenttest.NewNopHost()))
	select {}
}
