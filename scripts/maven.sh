# shellcheck shell=bash

# fetch_jars DIRECTORY GROUP:ARTIFACT:VERSION... copies the artifacts and all that they need to
# run into a new directory. It does nothing if the directory exists.
fetch_jars() {
  local target=$1 work artifact group name release
  shift
  [ ! -d "$target" ] || return 0
  echo "Fetching $1 from Maven." >&2
  mkdir -p "$(dirname "$target")"
  work=$(mktemp -d "$target.XXXXXX")
  {
    echo '<project><modelVersion>4.0.0</modelVersion><groupId>local</groupId><artifactId>jars</artifactId><version>1</version><dependencies>'
    for artifact in "$@"; do
      IFS=: read -r group name release <<<"$artifact"
      echo "<dependency><groupId>$group</groupId><artifactId>$name</artifactId><version>$release</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$work/pom.xml"
  if ! mvn -q -B -f "$work/pom.xml" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$work/jars" >&2; then
    rm -rf "$work"
    return 1
  fi
  # Two logging back ends would each warn of the other.
  rm -f "$work"/jars/log4j-slf4j*.jar "$work"/jars/slf4j-reload4j*.jar
  [ -d "$target" ] || mv "$work/jars" "$target"
  rm -rf "$work"
}
