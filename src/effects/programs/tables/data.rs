//! Commands that empty or drop a database, a queue or a volume. SQL itself is read in `databases`.

use super::{Service, service, verb};
use crate::effects::Act::{Deploy, DestroyData};

pub const SERVICES: &[Service] = &[
service("dropdb", &[verb(DestroyData, "*")]).options("-h= -U= -p=").examples("dropdb shop", "dropdb --help"),
service("mysqladmin", &[verb(DestroyData, "drop")]).options("-h= -u= -P=").examples("mysqladmin -u root drop shop", "mysqladmin ping"),
service("pg_restore mongorestore", &[verb(DestroyData, "").with("-c --clean --drop")]).options("-h= -d= -U=").examples("pg_restore --clean -d shop dump", "pg_restore --list dump"),
service("redis-cli valkey-cli", &[verb(DestroyData, "flushall|flushdb")]).options("-h= -p= -a= -n= -u=").examples("redis-cli -h localhost FLUSHALL", "redis-cli get flushall"),
service("prisma", &[verb(DestroyData, "migrate reset"), verb(DestroyData, "db push").with("--force-reset --accept-data-loss")]).options("--schema= --name=").examples("npx prisma db push --force-reset", "npx prisma migrate dev"),
service("rails rake", &[verb(DestroyData, "** db:drop*|db:reset|db:purge|db:truncate_all|db:schema:load|db:migrate:reset"), verb(Deploy, "release")]).examples("bin/rails db:drop", "bin/rails db:migrate"),
service("manage.py django-admin artisan alembic flyway liquibase sequelize sequelize-cli typeorm dbmate sqlx diesel", &[verb(DestroyData, "flush|reset_db|migrate:fresh|migrate:reset|migrate:refresh|db:wipe|db:drop|db:migrate:undo:all|schema:drop|clean|drop|drop-all|dropall"), verb(DestroyData, "downgrade base"), verb(DestroyData, "database|db drop|reset")]).examples("python manage.py flush --no-input", "python manage.py migrate"),
service("turso pscale neon neonctl", &[verb(DestroyData, "db|database|databases|branch|branches|projects destroy|delete")]).examples("turso db destroy shop", "turso db list"),
service("kafka-topics kafka-topics.sh rabbitmqctl", &[verb(DestroyData, "").with("--delete"), verb(DestroyData, "reset|force_reset|purge_queue|delete_queue")]).examples("rabbitmqctl purge_queue orders", "rabbitmqctl list_queues"),
service("zfs zpool btrfs restic borg", &[verb(DestroyData, "** destroy|delete|forget|prune")]).options("-r= --repo=").examples("zfs destroy tank/data", "zfs list"),
];
