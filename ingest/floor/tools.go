package floor

// tool is a family of programs that can destroy something which no snapshot holds.
type tool struct {
	programs string
	// valued lists the options that may stand before a subcommand and take the next argument, and those that a rule reads.
	valued string
	verbs  []verb
}

const (
	infrastructure   = "the infrastructure that it manages, with the data in it"
	cloudResources   = "cloud resources, with the data in them"
	storedObjects    = "objects in cloud storage"
	clusterResources = "resources of the cluster, with the data in them"
	volumes          = "container volumes, with the data in them"
	remoteData       = "data in a remote database"

	// replaceable are the kinds of object that a cluster's controllers, or the next run, make again.
	replaceable = "pod|pods|po|pod/*|pods/*|job|jobs|job/*"
	// clusterOptions say which cluster is meant.
	clusterOptions = "--context --kube-context"
	kubectlValued  = "-n --namespace --kubeconfig --cluster --user -s --server --as -l --selector -c --container " + clusterOptions
	dockerValued   = "-H -c --host --context --config -f --file -p --project-name --profile --env-file --project-directory"
)

// tools is the table of outside tools. The first verb that matches decides, and one that loses nothing passes.
var tools = []tool{
	{programs: "terraform tofu terragrunt", verbs: []verb{
		{words: "destroy|destroy-all", loses: infrastructure},
		{words: "run-all|run|stack ... destroy", loses: infrastructure},
		{words: "... apply", with: "-destroy --destroy", loses: infrastructure},
		{words: "state rm|push", loses: "the record of the infrastructure that it manages"},
		{words: "workspace delete", loses: "a workspace's state"},
	}},
	{programs: "pulumi", valued: "-C --cwd -s --stack", verbs: []verb{
		{words: "destroy|down", loses: infrastructure},
		{words: "stack|state rm|delete", loses: "the record of the infrastructure that it manages"},
	}},
	{programs: "cdk aws-cdk cdktf sam serverless sls sst azd amplify", valued: "--profile --stage --app -a -c --context", verbs: []verb{
		{words: "destroy|delete|remove|down", loses: infrastructure},
	}},

	{programs: "kubectl oc", valued: kubectlValued, verbs: []verb{
		{words: "delete " + replaceable, unless: "--all -A --all-namespaces"},
		{words: "delete|delete-project", loses: clusterResources},
		{words: "apply", with: "--prune", loses: clusterResources},
		{words: "replace", with: "--force", loses: clusterResources},
		{words: "drain", with: "--force --delete-emptydir-data", loses: "the pods on a node, with their local data"},
	}},
	{programs: "helm helmfile", valued: kubectlValued + " -e --environment -f --file", verbs: []verb{
		{words: "uninstall|delete|del|un|destroy", loses: "a release, with its resources in the cluster"},
	}},
	{programs: "eksctl kops argocd flux velero", valued: kubectlValued, verbs: []verb{
		{words: "... delete|uninstall", loses: clusterResources},
	}},

	{programs: "aws", valued: "--profile --region --endpoint-url --output --query --exclude --include", verbs: []verb{
		{words: "s3 rm|rb", loses: storedObjects},
		{words: "s3 sync * s3://*", with: "--delete", loses: storedObjects},
		{words: "* delete-message*|delete-tags|delete-change-set"},
		{words: "* delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|schedule-key-deletion", loses: cloudResources},
	}},
	{programs: "gcloud", valued: "--project --account --configuration --region --zone --filter --format", verbs: []verb{
		{words: "config|components|auth"},
		{words: "logging read"},
		{words: "storage rm", loses: storedObjects},
		{words: "storage rsync", with: "--delete-unmatched-destination-objects", loses: storedObjects},
		{words: "... delete|destroy|bulk-delete", loses: cloudResources},
	}},
	{programs: "gsutil", valued: "-o -h -u", verbs: []verb{
		{words: "rm|rb", loses: storedObjects},
		{words: "rsync", with: "-d", unless: "-n", loses: storedObjects},
	}},
	{programs: "bq", valued: "--project_id --location", verbs: []verb{{words: "rm", loses: remoteData}}},
	{programs: "az", valued: "--subscription -n --name -g --resource-group --query", verbs: []verb{
		{words: "config|extension|account|cache"},
		{words: "... delete|delete-batch|purge", loses: cloudResources},
	}},
	{programs: "azcopy s3cmd", verbs: []verb{{words: "rm|remove|del|rb", loses: storedObjects}}},
	{programs: "rclone", valued: "--config", verbs: []verb{
		{words: "delete|deletefile|purge|sync", unless: "-n", loses: "files at its destination"},
	}},
	{programs: "doctl hcloud linode-cli fly flyctl railway pscale neonctl turso", valued: "-a --app", verbs: []verb{
		{words: "... delete|destroy", loses: cloudResources},
	}},
	{programs: "heroku", valued: "-a --app", verbs: []verb{
		{words: "destroy|apps:destroy|addons:destroy|pg:reset", loses: cloudResources},
	}},
	{programs: "vercel netlify firebase", valued: "--project --scope --token", verbs: []verb{
		{words: "rm|remove|sites:delete|firestore:delete|database:remove|functions:delete", loses: cloudResources},
		{words: "project|projects|domains rm|remove", loses: cloudResources},
	}},
	{programs: "wrangler", valued: "-e --env -c --config", verbs: []verb{{words: "... delete", unless: "--local", loses: cloudResources}}},
	{programs: "supabase", verbs: []verb{
		{words: "db reset", with: "--linked --db-url", loses: remoteData},
		{words: "projects|branches delete", loses: cloudResources},
	}},
	{programs: "vault", verbs: []verb{
		{words: "kv ... destroy", loses: "stored secrets"},
		{words: "kv metadata delete", loses: "stored secrets"},
		{words: "secrets disable", loses: "stored secrets"},
	}},

	{programs: "gh glab", valued: "-R --repo -X --method -H --header -f -F --field --raw-field --jq -q", verbs: []verb{
		{words: "repo delete", loses: "a repository, with its issues and pull requests"},
		{words: "repo sync", with: "--force", loses: "the commits of a branch"},
		{words: "release|issue|gist|project|secret|codespace|ssh-key delete", loses: "something on the forge that cannot be restored"},
	}},
	{programs: "npm pnpm", verbs: []verb{{words: "unpublish", loses: "a published version, whose number cannot be used again"}}},

	{programs: "docker podman nerdctl docker-compose podman-compose", valued: dockerValued, verbs: []verb{
		{words: "volume rm|remove|prune", loses: volumes},
		{words: "compose down", with: "-v --volumes", loses: volumes},
		{words: "down", with: "-v --volumes", loses: volumes},
		{words: "system prune", with: "--volumes", loses: volumes},
		{words: "system reset", loses: volumes},
	}},
	{programs: "colima minikube vagrant", verbs: []verb{{words: "delete|destroy", loses: "a virtual machine, with the data in it"}}},
	{programs: "kafka-topics kafka-topics.sh", verbs: []verb{{with: "--delete", loses: "a topic, with its messages"}}},
	{programs: "userdel deluser", verbs: []verb{{with: "-r --remove --remove-home", loses: "a user's home directory"}}},
	{programs: "tmutil", verbs: []verb{{words: "delete|deletelocalsnapshots", loses: "backups"}}},
	{programs: "zfs", verbs: []verb{{words: "destroy", unless: "-n", loses: "a file system or its snapshots"}}},
	{programs: "crontab", valued: "-u", verbs: []verb{{with: "-r", loses: "the crontab, of which there is no copy"}}},
}

// databaseVerbs lose a database's data by their words alone. They matter only where the database is remote.
var databaseVerbs = []tool{
	{programs: "dropdb", verbs: []verb{{loses: "a database"}}},
	{programs: "mysqladmin", verbs: []verb{{words: "... drop", loses: "a database"}}},
	{programs: "pg_restore mongorestore", verbs: []verb{{with: "-c --clean --drop", loses: "the data that it restores over"}}},
	{programs: "rails rake", verbs: []verb{{words: "... db:drop*|db:reset|db:purge|db:schema:load|db:migrate:reset", loses: "a database"}}},
	{programs: "mix", verbs: []verb{{words: "ecto.drop|ecto.reset", loses: "a database"}}},
	{programs: "php", verbs: []verb{{words: "artisan migrate:fresh|migrate:reset|db:wipe", loses: "every table"}}},
	{programs: "python python3", verbs: []verb{{words: "manage.py flush|reset_db", loses: "every table"}}},
	{programs: "prisma", verbs: []verb{
		{words: "migrate reset", loses: "every table"},
		{words: "db push", with: "--force-reset --accept-data-loss", loses: "tables"},
	}},
}
